"""openai-vision and anthropic-vision, with their real clients against mocks."""

import base64
import io
import json
import random
import threading

import PIL.Image
import pytest
from mock_services import KEY, anthropic_reply, failure, in_turn, openai_reply
from support import LM_EVAL, command, error_of, evaluate, replies, run, saved_results

from dataset_builder.errors import MedVqaError
from lmeval_tasks.api.images import encode_image
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.prompts import prompt_for

TASK = "medvqa_xl_demo_pr_en"
REPLY = {"openai": openai_reply, "anthropic": anthropic_reply}
LIMIT_REACHED = {"openai": "length", "anthropic": "max_tokens"}
pytestmark = pytest.mark.usefixtures("empty_cache")
each_maker = pytest.mark.parametrize("maker", REPLY)


def ask(maker, arguments="", task=TASK, **options):
    return evaluate(f"model=m,{arguments}", [task], model=f"{maker}-vision", **options)


def answer(services, maker, *first):
    setattr(services, maker, in_turn(*first, then=lambda _: REPLY[maker]("Yes")))


def decoded(part):
    if part["type"] == "text":
        return part["text"]
    data = part["source"]["data"] if "source" in part else part["image_url"]["url"].split(",")[1]
    return base64.b64decode(data)


@each_maker
@pytest.mark.parametrize("template", [False, True])
def test_images_stand_where_the_prompt_puts_them(services, maker, template):
    answer(services, maker)
    options = {"system_instruction": "Be brief.", "apply_chat_template": template}
    ask(maker, task="medvqa_xl_demo_siu_th", **options)
    expected = {
        (
            *([] if template else ["Be brief."]),
            *(image["bytes"] for image in row["images"]),
            prompt_for(row).removeprefix("<image><image>"),
        )
        for row in open_scenario("demo_siu").rows("test", "th")
    }
    bodies = [request.json for request in services.requests]
    assert {tuple(map(decoded, body["messages"][-1]["content"])) for body in bodies} == expected
    system = bodies[0].get("system") or bodies[0]["messages"][0]["content"]
    assert (system == "Be brief.") == template
    assert bodies[0].get("temperature") == {"openai": 0, "anthropic": None}[maker]


@each_maker
def test_busy_servers_are_retried_and_refusals_are_unreadable(services, maker):
    refusal = {
        "openai": openai_reply("No.", refusal="No."),
        "anthropic": anthropic_reply("No.", "refusal"),
    }
    cut = REPLY[maker]("The heart", LIMIT_REACHED[maker])
    answer(services, maker, failure(429), failure(500), refusal[maker], REPLY[maker](None), cut)
    results = ask(maker, "num_concurrent=1", limit=5)
    assert sorted(replies(results).values()) == ["", "", "The heart", "Yes", "Yes"]
    scores = results["results"][TASK]
    assert (scores["unreadable,none"], scores["cut_off,none"]) == (0.6, 0.2)
    assert results["config"]["usage"] == {
        **{"replies": 5, "from_earlier_runs": 0, "refused": 1},
        **{"input_tokens": 50, "output_tokens": 10},
    }


@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, code="content_filter"),
        (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    ],
)
def test_a_content_filter_is_a_refusal(services, refusal):
    answer(services, "openai", refusal)
    assert ask("openai", limit=2)["config"]["usage"]["refused"] == 1


@each_maker
@pytest.mark.parametrize(
    "fault",
    [failure(500), failure(401, f"Wrong key {KEY}"), (200, b"<html>"), (200, {"error": "Down"})],
)
def test_a_failure_is_an_error_and_nothing_is_paid_twice(services, maker, fault):
    good = REPLY[maker]("Yes")
    setattr(services, maker, in_turn(good, good, good, then=lambda _: fault))
    with pytest.raises(MedVqaError, match="run the same command") as error:
        ask(maker, "max_retries=1,num_concurrent=2", limit=6)
    assert KEY not in str(error.value)
    assert error.value.__context__ is None
    services.requests.clear()
    answer(services, maker)
    results = ask(maker, limit=7)
    assert (len(services.requests), results["config"]["usage"]["from_earlier_runs"]) == (4, 3)
    assert set(replies(results).values()) == {"Yes"}


def test_finished_replies_are_reused_only_on_request_and_for_the_same_model(services):
    def paid(arguments="", **options):
        services.requests.clear()
        ask("openai", arguments, limit=2, **options)
        return len(services.requests)

    assert [paid(), paid()] == [2, 2]
    assert [paid(use_cache="cache"), paid(use_cache="cache")] == [2, 0]
    assert paid("model=other", use_cache="cache") == 2
    assert paid(use_cache="cache", system_instruction="Hi") == 2
    assert paid(use_cache="cache", gen_kwargs={"max_gen_toks": 6, "seed": 1}) == 2


def test_requests_run_side_by_side(services):
    together = threading.Barrier(4, timeout=20)

    def when_four_wait(_):
        together.wait()
        return openai_reply("Yes")

    services.openai = in_turn(openai_reply("Yes"), then=when_four_wait)
    assert len(replies(ask("openai", "num_concurrent=4,max_retries=0", limit=5))) == 5


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("temperature", {"max_completion_tokens"}),
        ("max_completion_tokens", {"temperature", "max_tokens"}),
    ],
)
def test_a_rejected_default_is_left_out_but_the_users_own_is_an_error(services, name, kept):
    rejection = failure(400, f"Unsupported parameter: '{name}'", param=name)
    services.openai = lambda request: rejection if name in request.json else openai_reply("Yes")
    assert ask("openai", limit=3)["config"]["rejected_parameters"] == [name]
    assert len(services.requests) == 4
    assert services.requests[-1].json.keys() == {"model", "messages", *kept}
    services.openai = lambda _: failure(400, "Unsupported value: 'temperature'")
    with pytest.raises(MedVqaError, match="temperature"):
        ask("openai", gen_kwargs={"temperature": 0.5})


@each_maker
def test_hidden_reasoning_gets_room_of_its_own(services, maker):
    def think(request):
        enough = request.json.get("max_tokens", request.json.get("max_completion_tokens")) > 5000
        return REPLY[maker](*(["No"] if enough else ["", LIMIT_REACHED[maker]]), thinking=5000)

    setattr(services, maker, think)
    results = ask(maker, limit=3, gen_kwargs=None)
    assert set(replies(results).values()) == {"No"}
    assert (len(services.requests), results["config"]["usage"]["input_tokens"]) == (4, 40)


def test_samples_stops_and_further_settings_work(services):
    services.openai = lambda _: openai_reply("Yes! No.")
    settings = {"until": ["!"], "reasoning_effort": None, "temperature": 0.5}
    results = ask("openai", samples={TASK: [3, 1]}, gen_kwargs=settings)
    rows = open_scenario("demo_pr").rows("test", "en")
    logged = [(each["doc_id"], each["doc"]["id"]) for each in results["samples"][TASK]]
    assert logged == [(1, rows[1]["id"]), (3, rows[3]["id"])]
    assert set(replies(results).values()) == {"Yes"}
    sent = services.requests[0].json
    assert (sent["reasoning_effort"], sent["temperature"]) == ("none", 0.5)
    assert sent["max_completion_tokens"] == 1024


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ("modle=m", {}, "Unknown setting: modle"),
        ("num_concurrent=0", {}, "1 or more"),
        ("api_key_env=UNSET_VARIABLE", {}, "environment variable"),
        ("base_url=http://me:secret@127.0.0.1:1", {}, "credentials"),
        ("", {"num_fewshot": 2}, "zero-shot"),
        ("", {"samples": {TASK: [999]}}, "--samples"),
        ("", {"system_instruction": "<image>"}, "--system_instruction"),
    ],
)
def test_bad_settings_are_refused_before_any_request(services, arguments, options, cause):
    with pytest.raises(MedVqaError, match=cause):
        ask("openai", arguments, **options)
    assert services.requests == []


def test_the_command_keeps_the_key_out_of_all_output_and_can_be_reported(services, tmp_path):
    answer(services, "anthropic")
    start = [*LM_EVAL, "--model", "anthropic-vision", "--tasks", f"{TASK},medvqa_xl_demo_pr_zh"]
    done = run(*start, "--model_args", "model=m", "--log_samples", "--output_path", "out")
    assert done.returncode == 0, done.stderr
    assert KEY in str(services.requests[0].headers)
    assert "input_tokens: " in done.stderr
    refused = run(*start, "--model_args", f"model=m,api_key={KEY}")
    assert "api_key= is refused" in error_of(refused)
    written = json.dumps(saved_results(tmp_path / "out"))
    assert KEY not in done.stdout + done.stderr + refused.stdout + refused.stderr + written
    assert "report.html" in command("report", "out")


@pytest.mark.parametrize(
    ("kind", "mode", "size", "expected"),
    [
        ("JPEG", "L", (300, 200), "unchanged"),
        ("BMP", "RGB", (30, 20), "same pixels"),
        ("JPEG", "CMYK", (30, 20), "same pixels"),
        ("PNG", "L", (9000, 4), "smaller"),
        ("BMP", "RGB", (1600, 1500), "smaller"),
    ],
)
def test_an_image_is_sent_in_a_form_that_services_take(kind, mode, size, expected):
    noise = random.Random(0).randbytes(size[0] * size[1] * len(mode))
    PIL.Image.frombytes(mode, size, noise).save(file := io.BytesIO(), kind)
    media_type, data = encode_image(file.getvalue())
    sent = PIL.Image.open(io.BytesIO(base64.b64decode(data)))
    assert media_type == sent.get_format_mimetype() in ("image/png", "image/jpeg")
    assert len(data) < 5_000_000
    assert max(sent.size) <= 8000
    if expected == "unchanged":
        assert base64.b64decode(data) == file.getvalue()
    elif expected == "same pixels":
        assert sent.tobytes() == PIL.Image.open(file).convert("RGB").tobytes()
