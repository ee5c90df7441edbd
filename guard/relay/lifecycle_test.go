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
	h := newHarness(t, Config{}, longTimeouts)
	h.pin(pins.Tool, add)
	h.passToServer(ping)
	h.passToServer(`{"id":2,"method":"ping"}`)
	h.client.send(call("3", "add"))
	h.server.read()
	h.server.write(rpc(reply(`{}`)))
	h.exit <- 7
	h.client.expect(reply(`{}`))
	h.client.expectError("2", "status 7")
	h.client.expectError("3", "status 7")
	if status := h.wait(); status != 7 {
		t.Errorf("exit status = %d, want 7", status)
	}
}

func TestWhenTheClientHangsUp(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	h.pin(pins.Tool, add)
	h.passToServer(`{"id":9,"method":"subscriptions/listen"}`)
	h.passToClient(`{"id":5,"method":"roots/list"}`)
	h.client.send(call("1", "add"))
	h.client.w.Close()
	page := h.server.message()
	h.server.expectError("5", "hung up")
	h.server.send(`{"id":` + string(page.ID) + `,"result":` + toolList(add) + `}`)
	h.server.expect(call("1", "add"))
	h.passToClient(reply(`{}`))
	if rest, err := io.ReadAll(h.server.lines); len(rest) > 0 || err != nil {
		t.Errorf("the server's remaining input = %q, %v; want a clean end", rest, err)
	}
}

func TestAServerThatDoesNotExitIsStopped(t *testing.T) {
	shortTimeouts := longTimeouts
	shortTimeouts.replies, shortTimeouts.exit = time.Millisecond, 100*time.Millisecond
	for name, leave := range map[string]func(*harness){
		"the client hangs up":      func(h *harness) { h.client.w.Close() },
		"the client stops reading": func(h *harness) { h.client.r.Close(); fmt.Fprintln(h.server.w, rpc(reply(`{}`))) },
		"the server stops writing": func(h *harness) { h.server.w.Close() },
	} {
		h := newHarness(t, Config{}, shortTimeouts)
		h.passToServer(ping)
		leave(h)
		if h.wait() != 143 {
			t.Errorf("%s: exit status = %d, want 143", name, h.wait())
		}
	}
}

func TestAServerThatCannotStart(t *testing.T) {
	var config Config
	newFakeUser(&config)
	cause := errors.New("cannot start it with " + secret)
	var out bytes.Buffer
	status, err := Run(t.Context(),
		runOnce(config, func(context.Context, *os.File, *os.File, *os.File) (int, error) { return 0, cause }), noChange,
		strings.NewReader(rpc(ping)+"\n"+rpc(call("2", "add"))), &out, io.Discard)
	if status != 1 || err != nil || strings.Count(out.String(), "cannot start it") != 2 ||
		strings.Contains(out.String(), secret) {
		t.Errorf("Run() = %d, %v with output %s; want 1, and two replies without the secret", status, err, &out)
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
		status, err := Run(t.Context(), runOnce(config, server), noChange, strings.NewReader(""), &out, io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
		if daemon.ProcessState.Success() || status != 7 || out.String() != last {
			t.Errorf("separate process %t: status %d, output %q, daemon %v; want 7, the last reply and no wait", separate,
				status, &out,
				daemon.ProcessState)
		}
	}
}

func TestASlowReaderSlowsTheWriter(t *testing.T) {
	h := newHarness(t, Config{Settings: guarding.Settings{AllowTools: []string{}}}, longTimeouts)
	for sender, line := range map[*fakePeer]string{
		h.server: `{"method":"notifications/progress"}`, h.client: call("1", "rm"),
	} {
		_ = sender.w.SetWriteDeadline(time.Now().Add(time.Second))
		n, err := io.WriteString(sender.w, strings.Repeat(rpc(line)+"\n", 1<<18))
		if !errors.Is(err, os.ErrDeadlineExceeded) || n > stdio.MaxQueued {
			t.Errorf("wrote %d unread bytes (error %v), want the write to block within MaxQueued", n, err)
		}
	}
}

// Like many servers, this one does not read while it is writing.
func TestBothSidesWriteAtOnce(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	const count = 500
	note := `{"method":"notifications/message","params":{"data":"` + strings.Repeat("a b ", 1000) + `"}}`
	written := stdio.Go(func() {
		for range count {
			h.client.send(note)
		}
	})
	read := stdio.Go(func() {
		for range count {
			h.client.expect(note)
		}
	})
	for id := range count {
		h.server.send(fmt.Sprintf(`{"id":%d,"method":"PING","Method":"ping"}`, id))
		h.server.send(note)
	}
	refusals := 0
	for range 2 * count {
		if h.server.message().Error != nil {
			refusals++
		}
	}
	<-written
	<-read
	if refusals != count {
		t.Errorf("got %d refusals, want one for each request", refusals)
	}
}

func TestTheLog(t *testing.T) {
	h := newHarness(t, Config{Settings: guarding.Settings{Mode: guarding.Observe}}, longTimeouts)
	for _, stray := range []string{
		"Listening", `{"level":"info","id":1,"method":"GET"}`, "[1]", "\x1b[32mgreen\x1b[0m\tand\r",
	} {
		h.server.write(stray + "\n")
		h.log.expect(stray)
	}
	h.expectSilence()
	h.server.send("\x1b]52;c;x\x07")
	h.log.expect(`\x1b]52;c;x\a`)
	h.server.send("key " + secret)
	redacted := h.log.read()
	if !strings.HasPrefix(redacted, "key ") || strings.Contains(redacted, secret[:8]) {
		t.Fatalf("logged %q, want the secret redacted", redacted)
	}

	if got := h.eventsOf("credential-in-result"); len(got) != 1 || got[0].Observed {
		t.Errorf("credential events = %+v, want one that was enforced", got)
	}

	fmt.Fprint(h.stderr, "key "+secret[:14])
	if _, err := h.log.lines.Peek(len("key ")); err != nil || h.log.lines.Buffered() != len("key ") {
		t.Errorf("%d bytes of an unfinished line were logged (error %v), want only \"key \"", h.log.lines.Buffered(), err)
	}
	fmt.Fprintln(h.stderr, secret[14:])
	h.log.expect(redacted)

	go fmt.Fprint(h.stderr, strings.Repeat(" ", serverlog.MaxLine-8), secret, strings.Repeat(" ", 1<<20), "\nlast")
	if got := h.log.read(); len(got) > serverlog.MaxLine || strings.TrimSpace(got) != "[cut]" {
		t.Errorf("an overlong line was logged as %d bytes, %q; want only [cut]", len(got), strings.TrimSpace(got))
	}
	_, _ = h.log.lines.Peek(len("last"))
	h.exit <- 0
	h.log.expect("last")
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
					b.Fatalf("the client got %.200s (error %v), want the server's result", got, err)
				}
			}
		}
		b.Run(fmt.Sprintf("%s-%dB/direct", c.name, size), func(b *testing.B) {
			up, down := stdio.NewPipe(), stdio.NewPipe()
			defer stdio.CloseAll(up.R, up.W, down.R, down.W)
			measure(b, newFakePeer(b, down.R, up.W), newFakePeer(b, up.R, down.W))
		})
		b.Run(fmt.Sprintf("%s-%dB/relayed", c.name, size), func(b *testing.B) {
			h := newHarness(b, Config{}, longTimeouts)
			measure(b, h.client, h.server)
		})
		b.Run(fmt.Sprintf("%s-%dB/everything", c.name, size), func(b *testing.B) {
			h := newHarness(b, fullConfig(b), longTimeouts)
			measure(b, h.client, h.server)
		})
	}
}
