package testscripts

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

// bundle is the script command "bundle FOLDER", which serves the folder as $BUNDLES/FOLDER.mcpb and sets $SHASUM. The
// bundle ends in the frame of a signature, as a signed one does.
func bundle(ts *testscript.TestScript, args []string) {
	served := filepath.Join(ts.Getenv("WORK"), ".bundles")
	if ts.Getenv("BUNDLES") == "" {
		ts.Check(os.Mkdir(served, 0o755))
		server := httptest.NewServer(http.FileServer(http.Dir(served)))
		ts.Defer(server.Close)
		ts.Setenv("BUNDLES", server.URL)
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	ts.Check(archive.AddFS(os.DirFS(ts.MkAbs(args[0]))))
	ts.Check(archive.Close())
	data.WriteString("MCPB_SIG_V1\x04\x00\x00\x00signMCPB_SIG_END")
	ts.Check(os.WriteFile(filepath.Join(served, filepath.Base(args[0])+".mcpb"), data.Bytes(), 0o644))
	ts.Setenv("SHASUM", fmt.Sprintf("%x", sha256.Sum256(data.Bytes())))
}
