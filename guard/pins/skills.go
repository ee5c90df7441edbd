package pins

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"mcpm/guard/frame"
)

// The Skills extension lets a server list skills, whose files a client then reads as resources. This file turns a
// skill's entry and each of its files into definitions, so that they are pinned like a tool.

// SkillsExtension is the key under which a server declares the extension.
const SkillsExtension = "io.modelcontextprotocol/skills"

// SkillFromEntry returns the JSON to pin for an entry of skills/list or skills/get. A skill's name need not be unique,
// so its address names the definition.
func SkillFromEntry(entry frame.Value) frame.Value {
	var address [1]frame.Value
	if !entry.Pick([]string{"uri"}, address[:]) {
		return nil
	}
	return frame.NewObject(frame.Field("name", address[0]), frame.Field("entry", entry))
}

// SkillFiles returns the address of each file of a skill. It returns none for a skill whose files are generated.
func (d Definition) SkillFiles() (addresses []string) {
	if d.Kind == Skill {
		for file := range d.Value().Get("entry").Get("resources").Elements() {
			addresses = append(addresses, file.Get("uri").Text())
		}
	}
	return addresses
}

// SkillFileFromContents returns the JSON to pin for the contents that resources/read gave for a skill's file. Text is
// kept for the review, and a digest replaces binary data.
func SkillFileFromContents(address string, contents frame.Value) frame.Value {
	var edits []frame.Edit
	for item := range contents.Elements() {
		if blob := item.Get("blob"); blob.Kind() == frame.String {
			digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(blob.Text())))
			edits = append(edits, frame.Edit{Old: blob, New: frame.NewString(digest)})
		}
	}
	return frame.NewObject(
		frame.Field("name", frame.NewString(address)), frame.Field("contents", frame.Splice(contents, edits)))
}

// IsSkillFile reports whether an address is in the folder of a skill that lists its files.
func (c *Checker) IsSkillFile(address string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	address = norm.NFC.String(address)
	for i := range len(address) {
		if address[i] == '/' && c.skillFiles[address[:i+1]] {
			return true
		}
	}
	return c.skillFiles[address]
}

// rememberSkill records the folder and the files of a definition, if it is a skill.
func (c *Checker) rememberSkill(definition Definition) {
	files := definition.SkillFiles()
	if folder, hasSkillFolder := strings.CutSuffix(definition.Name, "/SKILL.md"); hasSkillFolder && len(files) > 0 {
		files = append(files, folder+"/")
	}
	for _, address := range files {
		if len(c.skillFiles) < maxRemembered {
			c.skillFiles[norm.NFC.String(address)] = true
		}
	}
}
