package edit

import (
	"cmp"

	"mcpm/spec/guarding"
)

// SetFlow adds a flow block to a server's block, unless flow is zero.
func (b *Block) SetFlow(flow guarding.Flow) {
	if !flow.IsZero() {
		b.lines = append(b.lines, "", flowBlock(flow).String())
	}
}

func flowBlock(flow guarding.Flow) Block {
	block := Block{Kind: "flow"}
	set := func(name string, patterns guarding.Patterns) {
		if patterns != nil { // An empty list is written too, because it differs from an absent one.
			block.Set(name, cmp.Or(List(patterns, String), "[]"))
		}
	}
	set("untrusted", flow.Untrusted)
	set("private", flow.Private)
	set("sends", flow.Sends)
	return block
}
