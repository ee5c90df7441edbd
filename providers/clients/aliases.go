package clients

import "mcpm/providers/clients/configfile"

// A client's methods take and return these types of package configfile. They have aliases here so that callers need
// only one import.
type (
	Format      = configfile.Format
	Document    = configfile.Document
	Entry       = configfile.Entry
	Edit        = configfile.Edit
	EditOptions = configfile.EditOptions
	Listed      = configfile.Listed
	Rejection   = configfile.Rejection
	SyntaxError = configfile.SyntaxError
)

// These are the entry names of mcpm's hooks.
const (
	ShellHook  = configfile.ShellHook
	PromptHook = configfile.PromptHook
)

// ErrNoURL is wrapped by the error for a URL server that a client's format cannot express.
var ErrNoURL = configfile.ErrNoURL

// IsHook reports whether an entry's name is that of one of mcpm's hooks.
func IsHook(name string) bool { return configfile.IsHook(name) }
