package stack

// BundleKind is the kind of source for an MCP bundle, whose name is its address.
const BundleKind = "mcpb"

// RefBundle is the folder into which a server's bundle is unpacked. Only a bundle's manifest can refer to it, and it is
// known only when the server is launched.
const RefBundle Ref = "path.bundle"
