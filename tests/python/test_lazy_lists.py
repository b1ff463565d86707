import copy
import dataclasses
import gc
import json
import operator
import pickle

import pytest
from rocprof_trace_decoder import Instruction


def assign_slice(items):
    items[1:3] = [None]


def as_right_operand(operation):
    def use(items):
        left = [None]
        return operation(left, items), left

    return use


USES = {
    "length": len,
    "truth": bool,
    "text": repr,
    "index": lambda items: items[-1],
    "slice": lambda items: items[::2],
    "iterate": lambda items: [item.time for item in items],
    "reverse": lambda items: list(reversed(items)),
    "unpack": lambda items: (*items,),
    "tuple": tuple,
    "search": lambda items: (None in items, items.count(None)),
    "add": lambda items: items + items,
    "add to a list": as_right_operand(operator.add),
    "add in place": as_right_operand(operator.iadd),
    "extend a list": as_right_operand(list.extend),
    "compare": lambda items: ([] == items, items != [], [] < items),  # noqa: SIM300
    "multiply": lambda items: 2 * items,
    "append": lambda items: items.append(None),
    "pop": lambda items: items.pop(0),
    "sort": lambda items: items.sort(key=lambda item: -item.time),
    "clear": lambda items: items.clear(),
    "assign": assign_slice,
    "copy": copy.copy,
    "deep copy": copy.deepcopy,
    "pickle": lambda items: pickle.loads(pickle.dumps(items)),
    "json": lambda items: json.dumps(items, default=vars),
    "type": lambda items: isinstance(items, list),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_list_not_yet_looked_at_acts_as_a_list(parse, use):
    lazy, plain = parse().waves[0].instructions, list(parse().waves[0].instructions)
    assert len(plain) == 4
    assert use(lazy) == use(plain)
    assert lazy == plain and len(lazy) == len(plain)


def test_records_convert_and_copy_as_dataclasses(parse):
    as_dict = dataclasses.asdict(parse())
    assert type(as_dict["waves"][0]["instructions"]) is list
    assert as_dict["waves"][0]["instructions"][0]["pc"] == {"address": 0x1000, "code_object_id": 7}
    assert pickle.loads(pickle.dumps(parse())) == copy.deepcopy(parse()) == parse()
    assert dataclasses.replace(parse().waves[0], cu=3).instructions == parse().waves[0].instructions


def test_no_instruction_is_made_until_one_is_looked_at(parse, index):
    def made():
        gc.collect()
        return sum(type(thing) is Instruction for thing in gc.get_objects())

    before, records = made(), parse()
    for wave in records.waves:
        assert len(wave.instructions) == 4
        index.accumulate_wave(wave)
    assert index.validate_expected() == [] and made() == before
    assert records.waves[0].instructions[0] is records.waves[0].instructions[0]
    assert made() == before + 4
