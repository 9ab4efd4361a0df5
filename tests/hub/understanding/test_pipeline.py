from roomtone_hub.home.asker import Asker
from roomtone_hub.understanding.pipeline import Request, plan_by
from roomtone_hub.understanding.plan import Completeness, Plan


def test_the_same_words_are_planned_once_for_a_request_and_anew_for_another():
    seen = []

    def trying(request, rest):
        rest("lights"), rest("lamp"), rest.but(may_guess=False)("lights")
        return rest.but(may_guess=True)("lights")

    def last(request, rest):
        seen.append((request.text, request.may_guess))
        return Plan(request.text, request.room, (), Completeness.CLOSED, "none", "")

    for _ in range(2):
        plan_by([trying, last], Request("lights", Asker("hall")))
    assert seen == [("lights", False), ("lamp", False), ("lights", True)] * 2
