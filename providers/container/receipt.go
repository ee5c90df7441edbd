package container

import (
	"os"
	"path/filepath"
	"strings"
)

// ReceiptName names the only file in the installed tree of an image that an engine stores. The file holds the
// engine's name for the image.
const ReceiptName = "image"

// EngineImage returns the name by which the engine knows the image of an installed tree.
func EngineImage(tree string) (string, error) {
	receipt, err := os.ReadFile(filepath.Join(tree, ReceiptName))
	return strings.TrimSpace(string(receipt)), err
}
