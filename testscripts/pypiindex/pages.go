package pypiindex

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"time"
)

const jsonPageType = "application/vnd.pypi.simple.v1+json"

// object is a JSON object. It is a map because the API's fields are optional and vary in type.
type object map[string]any

func hashes(content []byte) object {
	return object{"sha256": fmt.Sprintf("%x", sha256.Sum256(content))}
}

func (f *file) path() string { return "/files/" + normalize(f.release.Name) + "/" + f.name }

func (x *Index) serveJSON(w http.ResponseWriter, name string, p *project) {
	files := []object{}
	for _, f := range p.offered() {
		files = append(files, x.describe(f))
	}
	page := object{"meta": object{"api-version": "1.4"}, "name": name, "files": files}
	if p.status != "" {
		page["project-status"] = object{"status": p.status, "reason": p.reason}
	}
	w.Header().Set("Content-Type", jsonPageType)
	_ = json.NewEncoder(w).Encode(page)
}

func (x *Index) describe(f *file) object {
	entry := object{
		"filename": f.name, "url": "../.." + f.path(), "hashes": hashes(f.content), "size": len(f.content),
		"core-metadata": hashes(f.metadata), "yanked": f.yanked,
	}
	if f.release.RequiresPython != "" {
		entry["requires-python"] = f.release.RequiresPython
	}
	if !f.release.Released.IsZero() {
		entry["upload-time"] = f.release.Released.UTC().Format(time.RFC3339Nano)
	}
	if f.yankReason != "" {
		entry["yanked"] = f.yankReason
	}
	switch {
	case x.options.NoProvenance:
	case f.provenance == nil:
		entry["provenance"] = nil
	default:
		entry["provenance"] = x.server.URL + f.path() + ".provenance"
	}
	return entry
}

func (x *Index) serveHTML(w http.ResponseWriter, name string, p *project) {
	w.Header().Set("Content-Type", "text/html")
	fmt.Fprintf(w, "<!DOCTYPE html>\n<title>%s</title>\n", name)
	if p.status != "" {
		fmt.Fprintf(w,
			`<meta name="pypi:project-status" content="%s"><meta name="pypi:project-status-reason" content="%s">`,
			p.status, html.EscapeString(p.reason))
	}
	for _, f := range p.offered() {
		hash := fmt.Sprintf("sha256=%x", sha256.Sum256(f.content))
		if x.options.MD5Only {
			hash = fmt.Sprintf("md5=%x", md5.Sum(f.content))
		}
		fmt.Fprintf(w, `<a href="%s#%s"`, f.path(), hash)
		if f.yanked {
			fmt.Fprintf(w, ` data-yanked="%s"`, html.EscapeString(f.yankReason))
		}
		if f.provenance != nil && !x.options.NoProvenance {
			fmt.Fprintf(w, ` data-provenance="%s%s.provenance"`, x.server.URL, f.path())
		}
		fmt.Fprintf(w, ">%s</a>\n", f.name)
	}
}
