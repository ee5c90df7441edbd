//go:build real

package real

import (
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/npmregistry"
	"mcpm/testscripts/scratch"
)

func TestRealAddonIsBuiltInTheSandbox(t *testing.T) {
	packages := npmregistry.Start(npmregistry.Options{})
	defer packages.Close()
	err := packages.Publish(map[string][]byte{
		"package.json": []byte(`{"name": "addon", "version": "1.0.0", "bin": "server.js", "gypfile": true,
			"scripts": {"install": "node-gyp rebuild"}}`),
		"binding.gyp": []byte(`{"targets": [{"target_name": "addon", "sources": ["addon.c"]}]}`),
		"addon.c": []byte(
			"#include <node_api.h>\nNAPI_MODULE_INIT() { napi_value v; napi_create_int32(env, 42, &v); return v; }\n"),
		"server.js": []byte(`console.log("answer", require("./build/Release/addon.node"))`),
	}, time.Unix(0, 0))
	if err != nil {
		t.Fatal(err)
	}
	m := scratch.New(t, bin)
	m.Write(".npmrc", "registry="+packages.URL+"\n")
	m.Write("project/stack.hcl",
		"stack \"demo\" {}\nserver \"a\" {\nsource = \"npm:addon\"\nallow_scripts = [\"addon\"]\n}\n")
	m.Mcpm("apply", "--auto-approve")
	if output := m.Mcpm("run", "demo/a"); !strings.Contains(output, "answer 42") {
		t.Error(output)
	}
}
