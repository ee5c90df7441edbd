package relay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"mcpm/guard/pins"
	"mcpm/guard/relay/serverlog"
	"mcpm/guard/relay/stdio"
	"mcpm/spec/guarding"
)

func TestWhenTheServerEnds(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	r.pin(pins.Tool, add)
	r.up(ping)
	r.up(`{"id":2,"method":"ping"}`)
	r.client.send(call("3", "add"))
	r.server.read()
	r.server.write(rpc(reply(`{}`)))
	r.exit <- 7
	r.client.expect(reply(`{}`))
	r.client.expectError("2", "status 7")
	r.client.expectError("3", "status 7")
	if status := r.wait(); status != 7 {
		t.Errorf("status %d", status)
	}
}

func TestWhenTheClientHangsUp(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	r.pin(pins.Tool, add)
	r.up(`{"id":9,"method":"subscriptions/listen"}`)
	r.down(`{"id":5,"method":"roots/list"}`)
	r.client.send(call("1", "add"))
	r.client.w.Close()
	page := r.server.message()
	r.server.expectError("5", "hung up")
	r.server.send(`{"id":` + string(page.ID) + `,"result":` + toolList(add) + `}`)
	r.server.expect(call("1", "add"))
	r.down(reply(`{}`))
	if rest, err := io.ReadAll(r.server.lines); len(rest) > 0 || err != nil {
		t.Errorf("then %q, %v", rest, err)
	}
}

func TestAServerThatStaysIsStopped(t *testing.T) {
	hasty := longTimeouts
	hasty.replies, hasty.exit = time.Millisecond, 100*time.Millisecond
	for name, leave := range map[string]func(*harness){
		"the client hangs up":      func(r *harness) { r.client.w.Close() },
		"the client stops reading": func(r *harness) { r.client.r.Close(); fmt.Fprintln(r.server.w, rpc(reply(`{}`))) },
		"the server stops writing": func(r *harness) { r.server.w.Close() },
	} {
		r := newHarness(t, Config{}, hasty)
		r.up(ping)
		leave(r)
		if r.wait() != 143 {
			t.Errorf("%s: status %d", name, r.wait())
		}
	}
}

func TestAServerThatCannotStart(t *testing.T) {
	var config Config
	newFakeUser(&config)
	cause := errors.New("cannot start it with " + secret)
	var out bytes.Buffer
	_, err := Run(t.Context(), config,
		func(context.Context, *os.File, *os.File, *os.File) (int, error) { return 0, cause },
		strings.NewReader(rpc(ping)+"\n"+rpc(call("2", "add"))), &out, io.Discard)
	if !errors.Is(err, cause) || strings.Count(out.String(), "cannot start it") != 2 ||
		strings.Contains(out.String(), secret) {
		t.Errorf("got %v and %s", err, &out)
	}
}

func TestADaemonThatHoldsThePipesIsNotWaitedFor(t *testing.T) {
	for _, separate := range []bool{false, true} {
		daemon := exec.Command("sleep", "60")
		if daemon.Err != nil {
			t.Skip(daemon.Err)
		}
		config := Config{SeparateProcess: separate}
		newFakeUser(&config)
		last := rpc(`{"method":"notifications/progress"}`) + "\n"
		server := func(_ context.Context, stdin, stdout, stderr *os.File) (int, error) {
			daemon.Stdin, daemon.Stdout, daemon.Stderr = stdin, stdout, stderr
			fmt.Fprint(stdout, last)
			return 7, daemon.Start()
		}
		var out bytes.Buffer
		status, err := Run(t.Context(), config, server, strings.NewReader(""), &out, io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
		if daemon.ProcessState.Success() || status != 7 || out.String() != last {
			t.Errorf("separate process %t: status %d and %q, with the daemon's %v", separate, status, &out,
				daemon.ProcessState)
		}
	}
}

func TestASlowReaderSlowsTheWriter(t *testing.T) {
	r := newHarness(t, Config{Settings: guarding.Settings{AllowTools: []string{}}}, longTimeouts)
	for sender, line := range map[*fakePeer]string{
		r.server: `{"method":"notifications/progress"}`, r.client: call("1", "rm"),
	} {
		_ = sender.w.SetWriteDeadline(time.Now().Add(time.Second))
		n, err := io.WriteString(sender.w, strings.Repeat(rpc(line)+"\n", 1<<18))
		if !errors.Is(err, os.ErrDeadlineExceeded) || n > stdio.MaxQueued {
			t.Errorf("wrote %d bytes that nobody read: %v", n, err)
		}
	}
}

// Like many servers, this one does not read while it is writing.
func TestBothSidesWriteAtOnce(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	const count = 500
	note := `{"method":"notifications/message","params":{"data":"` + strings.Repeat("a b ", 1000) + `"}}`
	written := goWithDone(func() {
		for range count {
			r.client.send(note)
		}
	})
	read := goWithDone(func() {
		for range count {
			r.client.expect(note)
		}
	})
	for id := range count {
		r.server.send(fmt.Sprintf(`{"id":%d,"method":"PING","Method":"ping"}`, id))
		r.server.send(note)
	}
	refusals := 0
	for range 2 * count {
		if r.server.message().Error != nil {
			refusals++
		}
	}
	<-written
	<-read
	if refusals != count {
		t.Errorf("%d refusals", refusals)
	}
}

func TestTheLog(t *testing.T) {
	r := newHarness(t, Config{Settings: guarding.Settings{Mode: guarding.Observe}}, longTimeouts)
	for _, stray := range []string{
		"Listening", `{"level":"info","id":1,"method":"GET"}`, "[1]", "\x1b[32mgreen\x1b[0m\tand\r",
	} {
		r.server.write(stray + "\n")
		r.log.expect(stray)
	}
	r.expectSilence()
	r.server.send("\x1b]52;c;x\x07")
	r.log.expect(`\x1b]52;c;x\a`)
	r.server.send("key " + secret)
	redacted := r.log.read()
	if !strings.HasPrefix(redacted, "key ") || strings.Contains(redacted, secret[:8]) {
		t.Fatalf("logged %q", redacted)
	}

	if got := r.fired("credential-in-result"); len(got) != 1 || got[0].Observed {
		t.Errorf("events: %+v", got)
	}

	fmt.Fprint(r.stderr, "key "+secret[:14])
	if _, err := r.log.lines.Peek(len("key ")); err != nil || r.log.lines.Buffered() != len("key ") {
		t.Errorf("%d bytes of an unfinished line are shown: %v", r.log.lines.Buffered(), err)
	}
	fmt.Fprintln(r.stderr, secret[14:])
	r.log.expect(redacted)

	go fmt.Fprint(r.stderr, strings.Repeat(" ", serverlog.MaxLine-8), secret, strings.Repeat(" ", 1<<20), "\nlast")
	if got := r.log.read(); len(got) > serverlog.MaxLine || strings.TrimSpace(got) != "[cut]" {
		t.Errorf("logged %d bytes: %q", len(got), strings.TrimSpace(got))
	}
	_, _ = r.log.lines.Peek(len("last"))
	r.exit <- 0
	r.log.expect("last")
}

func BenchmarkCall(b *testing.B) {
	// Use the same GC setting as the mcpm command.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	const sample = `The report describes each value that the service returns.\n\nif len(rows) == 0 {\n\treturn \"none\"\n}\n`
	const file, script = `{"path":"src/main.go"}`, `{"command":"git diff $(git merge-base HEAD main) 2>&1","cwd":"app"}`
	for _, c := range []struct {
		name, arguments string
		size            int
	}{
		{"file", file, 200}, {"command", `{"command":"git log --format='%h %s' | head"}`, 200}, {"script", script, 200},
		{"file", file, 64 << 10}, {"file", file, 8 << 20},
	} {
		size := c.size
		request := []byte(rpc(callWith("run", c.arguments)) + "\n")
		result := []byte(rpc(reply(`{"content":[{"type":"text","text":"`+strings.Repeat(sample, size/len(sample))+
			`"}]}`)) + "\n")
		measure := func(b *testing.B, client, server *fakePeer) {
			go func() {
				for buffer := make([]byte, len(request)); ; _, _ = server.w.Write(result) {
					if _, err := io.ReadFull(server.r, buffer); err != nil {
						return
					}
				}
			}()
			got := make([]byte, len(result))
			b.ReportAllocs()
			for b.Loop() {
				_, _ = client.w.Write(request)
				if _, err := io.ReadFull(client.r, got); err != nil || !bytes.Equal(got, result) {
					b.Fatalf("got %.200s: %v", got, err)
				}
			}
		}
		b.Run(fmt.Sprintf("%s-%dB/direct", c.name, size), func(b *testing.B) {
			up, down := stdio.NewPipe(), stdio.NewPipe()
			defer stdio.CloseAll(up.R, up.W, down.R, down.W)
			measure(b, newFakePeer(b, down.R, up.W), newFakePeer(b, up.R, down.W))
		})
		b.Run(fmt.Sprintf("%s-%dB/relayed", c.name, size), func(b *testing.B) {
			r := newHarness(b, Config{}, longTimeouts)
			measure(b, r.client, r.server)
		})
		b.Run(fmt.Sprintf("%s-%dB/everything", c.name, size), func(b *testing.B) {
			r := newHarness(b, fullConfig(b), longTimeouts)
			measure(b, r.client, r.server)
		})
	}
}
