"""OpenAI, Anthropic and Google Translate, as their clients and documentation describe them."""

import html
import re

from loopback import Loopback

KEY = "sk-secret-of-the-test"
SOON = {"retry-after-ms": "1"}


def openai_reply(text, finish="stop", thinking=0, **message):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
    usage["completion_tokens_details"] = {"reasoning_tokens": thinking}
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return 200, {"model": "model-2027", "choices": [choice], "usage": usage}


def anthropic_reply(text, finish="end_turn", thinking=0):
    content = [{"type": "thinking", "thinking": "Yes", "signature": ""}] * bool(thinking)
    content += [{"type": "text", "text": text}] * bool(text)
    usage = {"input_tokens": 10, "output_tokens": 2}
    return 200, {"model": "model-2027", "content": content, "stop_reason": finish, "usage": usage}


def failure(status, message="Try again", **fields):
    return status, {"error": {"message": message, "type": "error", **fields}}, SOON


def page(text):
    return 200, f'<html><div class="result-container">{html.escape(text)}</div></html>'.encode()


def in_greek_letters(text):
    """Stands in for a translation: another script, with the lines and numbers kept."""
    greek = "αβψδεφγηιξκλμνοπϙρστθωςχυζ"
    return re.sub("[a-z]", lambda match: greek[ord(match[0]) - ord("a")], text.lower())


def tagged(request, tag):
    (part,) = request.json["messages"][0]["content"]
    found = re.search(rf"<{tag}>\n(.*)\n</{tag}>", part["text"], re.DOTALL)
    return found and found[1]


def refined(request):
    """Changes the drafts that have options, and keeps the others."""
    draft = tagged(request, "draft").replace("\nA. ", "\nA. ω ")
    return anthropic_reply(f"<translation>\n{draft}\n</translation>")


class Services(Loopback):
    """Replace `openai`, `anthropic` or `google` to change what that service answers."""

    def __init__(self):
        self.openai = lambda _: openai_reply("Yes")
        self.anthropic = refined
        self.google = lambda request: page(in_greek_letters(request.query["q"][0]))

    @property
    def environment(self):
        return {
            "OPENAI_BASE_URL": f"{self.url}/openai",
            "ANTHROPIC_BASE_URL": f"{self.url}/anthropic",
            "MEDVQA_XL_GOOGLE_URL": f"{self.url}/google",
            "OPENAI_API_KEY": KEY,
            "ANTHROPIC_API_KEY": KEY,
        }

    def respond(self, request):
        service = request.path.split("/")[1]
        if service == "google" and len(request.query["q"][0]) >= 5000:
            return 400, b""
        return getattr(self, service)(request)

    def sent_to(self, service):
        return [request for request in self.requests if request.path.startswith(f"/{service}")]


def in_turn(*responses, then):
    """Gives each response once, and leaves later requests to `then`."""
    waiting = list(responses)
    return lambda request: waiting.pop(0) if waiting else then(request)
