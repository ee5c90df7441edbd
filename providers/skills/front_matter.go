package skills

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"mcpm/providers/clients/yaml"
	"mcpm/providers/disk"
	"mcpm/spec/diag"
	"mcpm/spec/lazy"
	"mcpm/spec/sorted"
)

// node is a value of YAML whose shape the skill's author chooses. It is a scalar, a list or a map.
type node struct {
	scalar  string
	items   []node
	members map[string]node
}

func (n *node) UnmarshalYAML(decode func(any) error) error {
	var value any
	err := decode(&value)
	*n = nodeOf(value)
	return err
}

func nodeOf(value any) (n node) {
	switch typed := value.(type) {
	case nil:
	case []any:
		for _, item := range typed {
			n.items = append(n.items, nodeOf(item))
		}
	case map[string]any:
		n.members = map[string]node{}
		for key, member := range typed {
			n.members[key] = nodeOf(member)
		}
	default:
		n.scalar = fmt.Sprint(typed)
	}
	return n
}

// scalars lists every scalar in and below the node.
func (n node) scalars() (all []string) {
	if n.scalar != "" {
		return []string{n.scalar}
	}
	for _, item := range n.items {
		all = append(all, item.scalars()...)
	}
	for _, key := range sorted.Keys(n.members) {
		all = append(all, n.members[key].scalars()...)
	}
	return all
}

var (
	frontMatterPattern = lazy.Regexp(`(?s)\A\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\z)`)
	oneLineValue       = lazy.Regexp(`(?m)^([\w-]+):[ \t]+([^"'|>\s].*)$`)
)

// frontMatter returns the YAML at the start of a SKILL.md, which is empty if there is none. Like Claude Code, it
// accepts a value that lacks the quotes which YAML asks for, as in "description: Use when: ...".
func frontMatter(text string) (map[string]node, error) {
	text = strings.TrimPrefix(text, diag.BOM)
	match := frontMatterPattern().FindStringSubmatch(text)
	if match == nil && strings.HasPrefix(strings.TrimSpace(text), "---") {
		return nil, errors.New("it is not between two lines of ---")
	}
	if match == nil {
		return nil, nil
	}
	var top node
	err := yaml.Decode([]byte(match[1]), &top)
	if err != nil {
		quoted := oneLineValue().ReplaceAllStringFunc(match[1], func(line string) string {
			key, value, _ := strings.Cut(line, ":")
			return key + ": " + strconv.Quote(strings.TrimSpace(value))
		})
		if yaml.Decode([]byte(quoted), &top) != nil {
			return nil, err
		}
	}
	if top.scalar != "" || top.items != nil {
		return nil, errors.New("it is not a map")
	}
	return top.members, nil
}

// NameIn returns the name in the front matter of the skill in a folder, or "" if there is none that can be read.
func NameIn(dir string) string {
	path, err := disk.Resolve(filepath.Join(dir, MainFile))
	if err != nil {
		return ""
	}
	file, _ := disk.Read(path)
	fields, _ := frontMatter(strings.ReplaceAll(string(file.Data), "\r\n", "\n"))
	return fields["name"].scalar
}
