package stack

// BundleKind is the kind of source for an MCP bundle, a zip file that holds a server. The source's name is the file's
// URL.
const BundleKind = "mcpb"

// RefBundle is the folder into which a server's bundle is unpacked. Only a bundle's manifest can refer to the folder,
// which is known only when the server is launched.
const RefBundle Ref = "path.bundle"
