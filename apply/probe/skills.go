package probe

import (
	"context"
	"errors"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/pins"
)

// addSkills lists the skills of a server that declares MCP's skills extension, and reads their files. A file that the
// server does not give, or that would make the lock too large, is left out. A guard pins such a file at first use.
func (l *ListResult) addSkills(ctx context.Context, c *conversation, serverInfo frame.Value) error {
	if serverInfo.Get("capabilities").Get("extensions").Get(pins.SkillsExtension) == nil {
		return nil
	}
	entries, err := c.entries(ctx, "skills")
	if _, isRPCError := errors.AsType[*rpcError](err); err != nil && !isRPCError {
		return err
	}
	size, read := 0, map[string]bool{}
	for _, entry := range entries {
		skill, err := pins.Define(pins.Skill, pins.SkillFromEntry(entry))
		if err != nil {
			continue
		}
		l.Definitions = append(l.Definitions, skill)
		for _, address := range skill.SkillFiles() {
			if read[address] || size > pins.MaxCatalogSize/4 {
				continue
			}
			read[address] = true
			result, _ := c.call(ctx, mcp.ReadResource, `"uri":`+string(frame.NewString(address))+",")
			contents := result.Get("contents")
			file, err := pins.Define(pins.SkillFile, pins.SkillFileFromContents(address, contents))
			size += len(file.JSON)
			if contents != nil && err == nil && size <= pins.MaxCatalogSize/4 {
				l.Definitions = append(l.Definitions, file)
			}
		}
	}
	return nil
}
