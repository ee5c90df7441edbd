package finding

// These are the rules of "mcpm doctor".
const (
	ClientsDisagree Rule = "clients-disagree"
	CommandMissing  Rule = "command-missing"
	CommandOffPath  Rule = "command-off-desktop-path"
	FolderUntrusted Rule = "folder-untrusted"
	HandshakeFailed Rule = "handshake-failed"
	NameInTwoScopes Rule = "name-in-two-scopes"
	NotApplied      Rule = "not-applied"
	OtherMcpm       Rule = "other-mcpm"
	PlaintextSecret Rule = "plaintext-secret"
	RuntimeTooOld   Rule = "runtime-too-old"
	SignInUnchecked Rule = "sign-in-unchecked"
	StackUnreadable Rule = "stack-unreadable"
	WeakSandbox     Rule = "weak-sandbox"
)
