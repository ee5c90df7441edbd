package osv

import (
	"cmp"
	"strings"
	"time"
)

// Record is an advisory about one package. Records that share an ID are served as one document.
type Record struct {
	ID, Ecosystem, Package string
	// Version is the affected version. If it is empty, all versions are affected.
	Version string
	Summary string
	// Severity is a word such as "high", or empty.
	Severity string
	Fixed    string
	Aliases  []string
}

type stored struct {
	Record
	modified time.Time
}

// object is a JSON object.
type object map[string]any

func (r Record) matches(q query) bool {
	return r.Ecosystem == q.Package.Ecosystem && r.Package == q.Package.Name &&
		(r.Version == "" || r.Version == q.Version)
}

// document joins the records of one ID, in the OSV schema.
func document(parts []stored) object {
	var affected []object
	for _, r := range parts {
		events := []object{{"introduced": cmp.Or(r.Version, "0")}}
		if r.Fixed != "" {
			events = append(events, object{"fixed": r.Fixed})
		}
		affected = append(affected, object{
			"package": object{"ecosystem": r.Ecosystem, "name": r.Package},
			"ranges":  []object{{"type": "ECOSYSTEM", "events": events}},
		})
	}
	last := parts[len(parts)-1]
	return object{
		"id": last.ID, "modified": last.modified, "summary": last.Summary, "aliases": last.Aliases, "affected": affected,
		"database_specific": object{"severity": strings.ToUpper(last.Severity)},
	}
}
