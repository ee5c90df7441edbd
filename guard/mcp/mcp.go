// Package mcp defines the constants of the Model Context Protocol: its revisions, methods, headers and error codes,
// and the parameters of the two ways in which a session begins.
package mcp

// The methods that a client calls.
const (
	Initialize            = "initialize"
	Discover              = "server/discover"
	Ping                  = "ping"
	ListTools             = "tools/list"
	CallTool              = "tools/call"
	ListPrompts           = "prompts/list"
	GetPrompt             = "prompts/get"
	ListResources         = "resources/list"
	ListResourceTemplates = "resources/templates/list"
	ReadResource          = "resources/read"
	ListSkills            = "skills/list"
	GetSkill              = "skills/get"
	Subscribe             = "resources/subscribe"
	Unsubscribe           = "resources/unsubscribe"
	Listen                = "subscriptions/listen"
	Complete              = "completion/complete"
	SetLogLevel           = "logging/setLevel"
	GetTask               = TaskPrefix + "get"
	TaskResult            = TaskPrefix + "result"
	UpdateTask            = TaskPrefix + "update"
	CancelTask            = TaskPrefix + "cancel"
)

// TaskPrefix starts the name of every method that acts on a task.
const TaskPrefix = "tasks/"

// The methods that a server calls.
const (
	Elicit    = "elicitation/create"
	Sample    = "sampling/createMessage"
	ListRoots = "roots/list"
)

// The notifications.
const (
	Initialized      = "notifications/initialized"
	Cancelled        = "notifications/cancelled"
	Progress         = "notifications/progress"
	LogMessage       = "notifications/message"
	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	RootsChanged     = "notifications/roots/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
	Acknowledged     = "notifications/subscriptions/acknowledged"
	TaskChanged      = "notifications/tasks"
)

// The headers of the Streamable HTTP transport.
const (
	SessionHeader     = "Mcp-Session-Id"
	RevisionHeader    = "Mcp-Protocol-Version"
	MethodHeader      = "Mcp-Method"
	NameHeader        = "Mcp-Name"
	ParamHeaderPrefix = "Mcp-Param-"
)

// The error codes that JSON-RPC and MCP define.
const (
	CodeParseError     = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInternalError  = -32603
	CodeServerError    = -32000
	CodeHeaderMismatch = -32020
)
