package launch

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mcpm/guard/answers"
	"mcpm/guard/grants"
	"mcpm/guard/local"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// identity returns a digest of what the record says about the server's process: its code, settings, grants and secrets.
// It fetches no secret.
func (l launcher) identity() string {
	type secret struct {
		state.Secret
		SetAt time.Time
	}
	var launch struct {
		Server  state.Server
		Sandbox state.Confine
		Hidden  []string
		Secrets map[string]secret
	}
	launch.Server, launch.Secrets = l.server, map[string]secret{}
	// When the server starts and stops does not affect its process.
	launch.Server.AtLaunch, launch.Server.StopAfter = false, 0
	if name, block := l.record.ConfineOf(l.address.Name()); name != "" {
		// Another server joining or leaving the block is no reason to restart this one.
		block.Servers, block.Runtimes = nil, nil
		// A sandbox hides the files of brokered secrets only from its start.
		launch.Sandbox, launch.Hidden = block, slices.Concat(l.record.HiddenPaths, grants.BrokeredCommands(l.record))
	}
	if names := l.server.SecretNames(); len(names) > 0 {
		setAt, _ := l.vault().SetTimes() // An unreadable vault is reported when the server starts.
		for _, name := range names {
			at, isSet := setAt[name]
			// A broker fetches a new value by itself, so the server need not restart for one.
			if isSet && l.server.Remote == nil && l.record.Secrets[name].IsBrokered() {
				at = time.Unix(0, 0).UTC()
			}
			launch.Secrets[name] = secret{l.record.Secrets[name], at}
		}
	}
	encoded, _ := json.Marshal(launch) // The record was read from JSON.
	return fmt.Sprintf("%.12x", sha256.Sum256(encoded))
}

// answerStore returns the server's saved answers, such as its list of tools, which the guard gives while the server is
// stopped. They are keyed by identity and by the client's folder and variables. It returns nil if the server does not
// start on demand.
func (l launcher) answerStore(identity string) answers.Store {
	if l.server.Remote != nil || l.server.AtLaunch {
		return nil
	}
	project := ""
	if l.usesProject() {
		project = l.values[stack.RefProject]
	}
	parts := []string{identity, l.options.Root, project, l.uncapturedSettings()}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %v", parts, sorted.Keys(l.passedVariables()), l.commandStamps()))
	return local.AnswerStore{Checkout: l.checkout, Server: l.address.Name(), Launch: fmt.Sprintf("%.12x", digest)}
}

// commandStamps returns a [disk.Stamp] for each file that the server's command names. No lock covers a command's code,
// and a developer who edits it expects to see the new tools.
func (l launcher) commandStamps() (stamps []disk.Stamp) {
	if len(l.server.Command) == 0 {
		return nil
	}
	for _, word := range l.expandAll(slices.Concat(l.server.Command, l.server.Args)) {
		for _, path := range []string{l.fromRoot(word), l.fromRoot(filepath.Join(l.expand(l.server.Cwd), word))} {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				stamps = append(stamps, disk.StampOf(info))
			}
		}
	}
	return stamps
}
