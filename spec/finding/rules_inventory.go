package finding

// These rules are about entries that mcpm did not write.
const (
	ShadowServer     Rule = "MCP-SHADOW-SERVER"
	ShadowPlugin     Rule = "MCP-SHADOW-PLUGIN"
	InlineCredential Rule = "MCP-SHADOW-INLINE-CREDENTIAL" //nolint:gosec // It is a rule's name.
	FetchedAtLaunch  Rule = "MCP-SHADOW-FETCHED-AT-LAUNCH"
	PlaintextURL     Rule = "MCP-SHADOW-PLAINTEXT-URL"
	ConfigUnreadable Rule = "MCP-INVENTORY-CONFIG-UNREADABLE"
	ServersIgnored   Rule = "MCP-INVENTORY-SERVERS-IGNORED"
	EntryMiswritten  Rule = "MCP-INVENTORY-ENTRY-MISWRITTEN"
	Unconfigured     Rule = "MCP-INVENTORY-UNCONFIGURED"
	EntryImported    Rule = "entry-imported"
)
