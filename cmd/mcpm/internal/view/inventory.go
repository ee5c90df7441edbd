package view

import (
	"fmt"
	"strconv"
	"strings"

	"mcpm/plan/inventory"
)

// Inventory prints every path that was considered, the servers in them, and the findings.
func (p Printer) Inventory(report inventory.Report) {
	rows := [][]span{headings("client", "location", "servers", "file")}
	read := 0
	for _, file := range report.Files {
		location, count := "convention", span{faint, "absent"}
		if file.Documented {
			location = "documented"
		} else if file.Scope == inventory.UserSupplied {
			location = "given"
		}
		if file.Problem != "" {
			count = span{yellow, "unreadable"}
		} else if file.Exists {
			count, read = span{plain, strconv.Itoa(file.Servers)}, read+1
		}
		rows = append(rows, []span{
			{count.style, strings.Join(file.Clients, ", ")}, {count.style, location}, count, {count.style, p.path(file.Path)},
		})
	}
	p.table(rows)
	p.inventoryServers(report.Servers)
	p.inventoryPlugins(report.PluginServers)
	p.inventorySkills(report.Skills)
	p.inventoryPluginSkills(report.PluginSkills)
	p.line()
	p.Println(fmt.Sprintf(
		"Paths considered: %d. Files read: %d. Servers found in them: %d. There may be others elsewhere.",
		len(report.Files), read, len(report.Servers)))
	if !report.IncludesHome {
		p.Println("The home folder was not read; --include-home reads it.")
	}
	if report.ApprovedList == "" {
		p.Println("There is no stack and no --inventory, so no server was judged as approved or shadow.")
	}
	p.Findings(report.Findings)
}

func (p Printer) inventoryServers(servers []inventory.Server) {
	if len(servers) == 0 {
		return
	}
	rows := [][]span{headings("server", "standing", "runs", "file")}
	for _, server := range servers {
		standing, file := span{plain, string(server.Standing)}, p.path(server.File)
		if server.Standing.Unapproved() {
			standing.style = red
		}
		if server.Project != "" {
			file += ", for " + server.Project
		}
		if server.Disabled {
			file += " (marked as off)"
		}
		rows = append(rows, []span{{plain, server.Name}, standing, {plain, server.Runs}, {plain, file}})
	}
	p.line()
	p.table(rows)
}

func (p Printer) inventoryPlugins(servers []inventory.PluginServer) {
	if len(servers) == 0 {
		return
	}
	rows := [][]span{headings("server", "standing", "runs", "client", "plugin")}
	for _, server := range servers {
		plugin := span{plain, server.Plugin}
		if server.Disabled {
			plugin = span{faint, server.Plugin + " (switched off)"}
		} else if server.Replaces != "" {
			plugin = span{red, server.Plugin + " (replaces server." + server.Replaces + ")"}
		}
		rows = append(rows, []span{
			{plain, server.Name}, {plain, string(server.Standing)}, {plain, server.Runs}, {plain, server.Clients[0]}, plugin,
		})
	}
	p.line()
	p.table(rows)
}

func (p Printer) inventorySkills(skills []inventory.Skill) {
	if len(skills) == 0 {
		return
	}
	rows := [][]span{headings("skill", "standing", "folder")}
	for _, skill := range skills {
		rows = append(rows, []span{{plain, skill.Name}, {plain, string(skill.Standing)}, {plain, p.path(skill.Path)}})
	}
	p.line()
	p.table(rows)
}

func (p Printer) inventoryPluginSkills(skills []inventory.PluginSkill) {
	if len(skills) == 0 {
		return
	}
	rows := [][]span{headings("skill", "standing", "client", "plugin")}
	for _, skill := range skills {
		plugin := span{plain, skill.Plugin}
		if skill.Disabled {
			plugin = span{faint, skill.Plugin + " (switched off)"}
		}
		rows = append(rows, []span{{plain, skill.Name}, {plain, string(skill.Standing)}, {plain, skill.Clients[0]}, plugin})
	}
	p.line()
	p.table(rows)
}
