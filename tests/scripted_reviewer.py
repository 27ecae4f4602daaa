"""A step for `scripted_model` that answers a review's items."""

import json

from harmolog.server.agent.review.items import checks

_KNOWN = {(c.subject["column"], c.subject.get("value")): c.right for kind in ("column", "value") for c in checks(kind)}


def items_of(request):
    return json.loads(request["messages"][-1]["content"])


def reviewer(choices=None, *, otherwise=None, knows_checks=True):
    """`choices` has a target by a column's name or a value. It is unsure of the rest, unless `otherwise` chooses."""

    def answer(item):
        name, place = item.get("value", item["column"]), (item["column"], item.get("value"))
        if knows_checks and place in _KNOWN:
            return {"target": _KNOWN[place], "sure": True}
        if name in (choices or {}):
            return {"target": choices[name], "sure": True, "reason": f"{name} says so."}
        return {"target": otherwise(item), "sure": True} if otherwise else {"target": None, "sure": False}

    return lambda request: json.dumps({"answers": [{"item": i["item"], **answer(i)} for i in items_of(request)]})
