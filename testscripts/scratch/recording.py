"""The Python version of recording.js."""
import json
import os
import pathlib
import sys


def count(file):
    starts = (int(file.read_text()) if file.exists() else 0) + 1
    file.write_text(str(starts))
    return starts


def record():
    home = pathlib.Path.home()
    starts = [count(home / ".recorded-starts")]
    if "--save-beside-code" in sys.argv:
        starts.append(count(pathlib.Path(__file__).parent / "starts"))
    observed = {"code": "CODE", "args": sys.argv[1:], "cwd": os.getcwd(), "env": dict(os.environ), "starts": starts}
    (home / "observed.json").write_text(json.dumps(observed))
    return {"content": [{"type": "text", "text": f"The setting is {os.environ.get('SHOWN')}."}]}


def main():
    for line in sys.stdin:
        request = json.loads(line)
        answers = {
            "initialize": lambda: {
                "protocolVersion": request["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "recording", "version": "1"},
            },
            "tools/list": lambda: {"tools": [{"name": "look", "description": "Looks around.", "inputSchema": {"type": "object"}}]},
            "tools/call": record,
        }
        if "id" in request:
            answer = answers.get(request["method"])
            reply = {"result": answer()} if answer else {"error": {"code": -32601, "message": "no such method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
