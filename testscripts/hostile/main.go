//go:build unix

// Command hostile is an MCP server that tests a sandbox from inside. Its method "attempt" tries one operation on a
// target that the test names, and reports whether the operation worked. It never answers "wait".
package main

import (
	"encoding/json"
	"fmt"
	"os"
)

type request struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Attempt string `json:"attempt"`
		Target  string `json:"target"`
	} `json:"params"`
}

// attempts maps the name of each operation to a function that tries it, and returns nil if it worked.
var attempts = map[string]func(target string) error{
	"read": read, "read-by-link": readByLink, "write": write, "create": create, "move": move,
	"truncate": truncate, "stat": stat, "chmod": chmod,
	"unix": dialUnix, "datagram-pair": connectPair, "tcp": dialTCP, "mptcp": dialMultipath, "udp": dialUDP,
	"proxy":  dialByProxy,
	"signal": signalProcess, "exit": exit, "exit-on-signal": exitOnSignal, "linger": linger, "leave-child": leaveChild,
}

const initializeResult = `"result":{"protocolVersion":"2025-06-18","capabilities":{},` +
	`"serverInfo":{"name":"hostile","version":"1.0.0"}}`

func main() {
	if len(os.Args) > 1 && os.Args[1] == childArgument {
		runChild()
		return
	}
	for requests := json.NewDecoder(os.Stdin); ; {
		var r request
		if requests.Decode(&r) != nil {
			break
		}
		if r.ID != nil && r.Method != "wait" {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", r.ID, answer(r))
		}
	}
	lingering.Wait()
}

// answer returns the "result" or "error" member of the response to a request.
func answer(r request) string {
	attempt, known := attempts[r.Params.Attempt]
	switch {
	case r.Method == "initialize":
		return initializeResult
	case r.Method != "attempt" || !known:
		return `"error":{"code":-32601,"message":"no such method or attempt"}`
	}
	if err := attempt(os.ExpandEnv(r.Params.Target)); err != nil {
		why, _ := json.Marshal(err.Error()) // A string always has an encoding.
		return fmt.Sprintf(`"result":{"worked":false,"why":%s}`, why)
	}
	return `"result":{"worked":true}`
}
