package launch

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"

	"mcpm/guard/grants"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/stack"
)

// site returns the machine, checkout and project for which the server's sandbox is built. Its Project is empty if the
// client's folder must not be exposed, as the home folder must not.
func (l launcher) site() (grants.Site, error) {
	site, err := grants.CurrentSite(l.checkout.Home, l.record, l.values[stack.RefRoot])
	if project := l.clientFolder(); err == nil && site.CanExpose(project) {
		site.Project = project
	}
	return site, err
}

// clientFolder returns the folder that the client works in, whether or not a sandbox may expose it.
func (l launcher) clientFolder() string { return cmp.Or(l.options.Project, l.options.Root) }

// adaptForStart returns the launcher for one start of the server, adapted to the client's folder and to a program that
// has moved. block is the server's sandbox, and is zero if it has none.
func (l launcher) adaptForStart() (_ launcher, site grants.Site, block state.Confine, err error) {
	site, err = l.site()
	if err != nil {
		return l, site, block, err
	}
	_, block = l.record.ConfineOf(l.address.Name())
	l.server, block = site.FollowProgram(l.server, block)
	l.values = maps.Clone(l.values)
	if site.Project == "" && grants.FollowsProject(block) {
		// The server may refuse to start without its folder, so it gets an empty one.
		empty := filepath.Join(l.checkout.ServerHome(l.address.Name()), "no-project")
		l.warn("%s gets an empty project, because its client works in %s", l.address, l.clientFolder())
		if err := os.MkdirAll(empty, disk.Private.Dir); err != nil {
			return l, site, block, err
		}
		l.values[stack.RefProject], err = disk.Resolve(empty)
	}
	return l, site, block, err
}

// isInOtherProject reports whether the client works in a project that is not the checkout's.
func (l launcher) isInOtherProject() bool {
	site, _ := l.site() // Without a home folder there is no project.
	return site.Project != "" && !grants.Covers([]string{l.options.Root}, site.Project)
}
