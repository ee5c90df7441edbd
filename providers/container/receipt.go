package container

import (
	"os"
	"path/filepath"
	"strings"
)

// ReceiptName is the name of the file that stands for an image in mcpm's store when Docker or Podman holds the
// image itself. The file contains the engine's name for the image.
const ReceiptName = "image"

// EngineImage reads the [ReceiptName] file in the folder tree, and returns the engine's name for the image.
func EngineImage(tree string) (string, error) {
	receipt, err := os.ReadFile(filepath.Join(tree, ReceiptName))
	return strings.TrimSpace(string(receipt)), err
}
