package supply

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/plan/trust"
	"mcpm/providers/disk"
	"mcpm/providers/skills"
	"mcpm/spec/guarding"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

type cachedText struct {
	disk.Versioned
	// Scanner identifies the build of mcpm that read the skill, because the next build may have other rules.
	Scanner string `json:"scanner"`
	trust.SkillText
}

var textFormat = disk.Format[cachedText]{Version: 1}

// thisScanner identifies the running build of mcpm, or is "" if its file cannot be examined.
var thisScanner = sync.OnceValue(func() string {
	program, _ := os.Executable()
	info, err := os.Stat(program)
	if err != nil {
		return ""
	}
	return fmt.Sprint(disk.StampOf(info))
})

// ReadSkillText lists a locked skill's grants, and scans its text with the guard's rules. It fails if the lock's files
// are not the skill that the pin describes. The result is cached, so that a plan without changes parses no skill.
func (s *Sources) ReadSkillText(pinned lock.Pinned) (trust.SkillText, error) {
	path := s.cache.path(pinned.Pin) + ".text"
	if cached, err := textFormat.Load(path); err == nil && cached.Scanner != "" && cached.Scanner == thisScanner() {
		return cached.SkillText, nil
	}
	files, err := skills.Locked(pinned)
	if err != nil {
		return trust.SkillText{}, err
	}
	summary, err := files.Check()
	if err != nil {
		return trust.SkillText{}, err
	}
	text := trust.SkillText{Summary: summary, Matches: scanSkill(files, summary)}
	_ = textFormat.Save(path, cachedText{textFormat.Current(), thisScanner(), text}) // It can be read again.
	return text, nil
}

// scanSkill checks each text file of a skill with the guard's rules for tool definitions.
func scanSkill(files skills.Files, summary skills.Summary) (matches []trust.TextMatch) {
	const maxExcerpts = 3
	inspector := inspect.New(inspect.Options{})
	for _, name := range sorted.Keys(files) {
		text, isText := files.Text(name)
		if !isText {
			continue
		}
		findings := inspector.Definition(frame.NewString(text)).Findings
		if name == skills.MainFile {
			// YAML's escapes can spell a description that the file's own text does not show.
			findings = append(findings, inspector.Definition(frame.NewString(summary.Description)).Findings...)
		}
		match := trust.TextMatch{File: name}
		for _, found := range findings {
			if found.Action == guarding.Pass {
				continue
			}
			match.Rules, match.Blocks = append(match.Rules, found.Rule), match.Blocks || found.Action == guarding.Block
			if len(match.Excerpts) < maxExcerpts && !slices.Contains(match.Excerpts, found.Excerpt) {
				match.Excerpts = append(match.Excerpts, found.Excerpt)
			}
		}
		if match.Rules != nil {
			match.Rules = sorted.Union(match.Rules)
			matches = append(matches, match)
		}
	}
	return matches
}
