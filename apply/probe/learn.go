package probe

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpm/guard/answers"
	"mcpm/guard/frame"
	"mcpm/guard/launch"
	"mcpm/guard/mcp"
	"mcpm/spec/sorted"
)

// listeningTime is how long a server is watched after its last answer, to see whether it sends messages without a
// request.
const listeningTime = 200 * time.Millisecond

// LearnAnswers starts a server once for each kind of client, asks what that client asks when it opens a session, and
// saves the answers in process.Answers, from which a guard can reply while the server is stopped. It returns an error
// if the server does not answer the first handshake.
func LearnAnswers(ctx context.Context, process launch.Process, clients []answers.Client) error {
	hasHandshake := func(client answers.Client) bool { return !client.Questions[0].IsStateless() }
	first := slices.IndexFunc(clients, hasHandshake)
	if first < 0 {
		greeting := frame.Request(frame.Value("0"), mcp.Initialize, frame.Value("{"+mcp.InitializeParams("{}")+"}"))
		first, clients = len(clients), append(clients, answers.Client{Questions: []answers.Question{question(greeting)}})
	}
	began := time.Now()
	if err := learnFor(ctx, process, clients[first]); err != nil {
		return err
	}
	// A client of MCP's stateless revision sends no handshake, and an older server may never answer it. A timeout here is
	// therefore not an error.
	timeout := 2*time.Since(began) + time.Second
	for _, client := range slices.Delete(slices.Clone(clients), first, first+1) {
		limited, stop := context.WithTimeout(ctx, timeout)
		_ = learnFor(limited, process, client)
		stop()
	}
	return ctx.Err()
}

// question converts a request that mcpm has built to the question that it asks.
func question(request frame.Value) answers.Question {
	message, _ := frame.ReadMessage(request)
	read, _ := answers.Read(message, answers.Question{})
	return read
}

// learnFor starts the server, and saves its answers to the questions of one kind of client.
func learnFor(ctx context.Context, process launch.Process, client answers.Client) error {
	return converse(ctx, process.Run, new(watcher), func(ctx context.Context, c *conversation) error {
		l := learningSession{c, answers.NewLearner(process.Answers, process.IsPrivate)}
		opening := client.Questions[0]
		greeting, err := l.ask(ctx, opening)
		if err != nil || greeting.Result == "" {
			return err
		}
		if opening.Method == mcp.Initialize {
			c.send(frame.Request(nil, mcp.Initialized, nil))
		}
		// Ask the remaining questions. The server has started, so one that gets no answer is simply not saved.
		for _, q := range withLists(client.Questions, frame.Value(greeting.Result))[1:] {
			l.askAllParts(ctx, q)
		}
		listening, stop := context.WithTimeout(ctx, listeningTime)
		defer stop()
		_, _ = l.await(listening, "")
		return nil
	})
}

// withLists adds a question for each list that the server offers in its greeting. The saved questions may lack a list,
// because they come from the client's sessions with other servers.
func withLists(questions []answers.Question, greeting frame.Value) []answers.Question {
	for _, method := range sorted.Keys(answers.Lists) {
		capability, _, _ := strings.Cut(method, "/")
		list := questions[0].ForList(method, nil)
		isAsked := slices.ContainsFunc(questions, func(q answers.Question) bool { return q.Key() == list.Key() })
		if !isAsked && greeting.Get("capabilities").Get(capability) != nil {
			questions = append(slices.Clip(questions), list)
		}
	}
	return questions
}

// learningSession is a conversation whose answers are saved.
type learningSession struct {
	*conversation
	learner *answers.Learner
}

// askAllParts asks a question, and follows the cursors if its answer is a list in several parts.
func (l learningSession) askAllParts(ctx context.Context, q answers.Question) {
	for range maxPages {
		answer, _ := l.ask(ctx, q)
		cursor := frame.Value(answer.Result).Get("nextCursor")
		if cursor.Text() == "" {
			return
		}
		q = q.ForList(q.Method, cursor)
	}
}

// ask sends a question, and saves its answer.
func (l learningSession) ask(ctx context.Context, q answers.Question) (answers.Answer, error) {
	l.lastID++
	id := strconv.Itoa(l.lastID)
	l.send(frame.Request(frame.Value(id), q.Method, frame.Value(q.Params)))
	answer, err := l.await(ctx, id)
	if err == nil {
		l.learner.Learn(q, answer)
	}
	return answer, err
}

// await returns the answer to the request with an id. With an empty id, it listens until ctx is done.
func (l learningSession) await(ctx context.Context, id string) (answers.Answer, error) {
	for {
		message, err := l.next(ctx)
		switch {
		case err != nil:
			return answers.Answer{}, err
		case message.Method == mcp.Acknowledged && id != "", message.Method == "" && string(message.ID) == id:
			return answers.AnswerIn(message), nil
		case message.Method != "":
			l.handleServerMessage(message)
			l.learner.Heard(message.Method, id != "")
		}
	}
}
