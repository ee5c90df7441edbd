package finding

// ServerStopped is about a server outside the stack that a client's allow-list keeps from starting.
const ServerStopped Rule = "server-stopped"
