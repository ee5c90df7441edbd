package clients

import "mcpm/providers/clients/configfile"

// A client's methods take and return types of package configfile. This file gives them aliases, so that callers need
// only one import.

type (
	// Format describes a kind of client file.
	Format = configfile.Format
	// Document is a parsed client file.
	Document = configfile.Document
	// Entry is a server or a hook in a client file.
	Entry = configfile.Entry
	// Admission is an item of an allow-list, which admits one server.
	Admission = configfile.Admission
	// Edit writes, restores or removes one entry.
	Edit = configfile.Edit
	// EditOptions adjusts how a document is edited.
	EditOptions = configfile.EditOptions
	// Listed is a server found in a client file, with the details that an import or an inventory needs.
	Listed = configfile.Listed
	// Rejection explains why a client rejects a whole file.
	Rejection = configfile.Rejection
	// SyntaxError says where a client file is invalid.
	SyntaxError = configfile.SyntaxError
)

// These are the entry names of mcpm's hooks.
const (
	ShellHook   = configfile.ShellHook
	ResultHook  = configfile.ResultHook
	PromptHook  = configfile.PromptHook
	SessionHook = configfile.SessionHook
)

// ErrNoURL is wrapped by the error for a URL server that a client's format cannot express.
var ErrNoURL = configfile.ErrNoURL

// IsHook reports whether an entry's name is that of one of mcpm's hooks.
func IsHook(name string) bool { return configfile.IsHook(name) }

// AllowList is the entry name of a client's allow-list.
const AllowList = configfile.AllowList

// IsSetting reports whether an entry's name is that of a hook or an allow-list, and so not that of a server.
func IsSetting(name string) bool { return configfile.IsSetting(name) }
