import threading
import time

import pytest
from support.servers import Status, intent

ON, OTHER = intent("light.on"), intent("timer.set")
ALONE = ("--model-only", "--no-latency-gate")


def test_jobs_keeps_that_many_in_flight_and_each_answer_with_its_case(evaluate, scripted, server):
    folder, together = scripted([ON, OTHER, ON] * 4), threading.Barrier(4, timeout=30)
    answer = server.script

    def script(asked):
        if asked.text.startswith("case"):
            together.wait()
        return answer(asked)

    server.script = script
    result = evaluate(folder, *ALONE, "--jobs", 4).first
    assert server.most_in_flight == 4
    assert [case["correct"] for case in result["cases"]] == [True, False, True] * 4


@pytest.mark.parametrize("status", [429, 503])
def test_more_jobs_than_a_server_takes_back_off_and_lose_no_case(
    evaluate, scripted, server, status
):
    folder, room = scripted([ON] * 48), threading.Semaphore(2)

    def script(_):
        if not room.acquire(blocking=False):
            return Status(status, headers={"Retry-After": "0"})
        time.sleep(0.02)
        room.release()
        return ON

    server.script = script
    result = evaluate(folder, *ALONE, "--jobs", 16).first
    assert (result["correct"], result["outages"]) == (48, 0)
    assert len(server.asked) < 2 * 48


def test_concurrent_latency_is_marked_and_cannot_satisfy_a_gate(evaluate, scripted):
    folder = scripted([ON] * 4, "[gate]\naccuracy = 1.0\np95_ms = 60000\n")
    done = evaluate(folder, "--model-only", "--jobs", 2)
    assert (done.code, done.first["concurrent"]) == (3, True)
    assert "(concurrent)" in done.out
    assert evaluate(folder, *ALONE, "--jobs", 2).code == 0
    assert evaluate(folder, "--model-only").code == 0
