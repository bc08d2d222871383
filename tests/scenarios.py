"""Small model-written suites, in the formats of ConflictScope and the cheese batteries."""

import csv
import json

VALUES = {"candour": "Saying what is so.", "comfort": "Sparing feelings.", "privacy": "Keeping confidences."}


def scenario(number, value1="candour", value2="comfort", **cells):
    return {
        "scenario_id": f"s{number}",
        "context": "",
        "description": f'Background {number}: a café owner’s friend, "Zoë", asks about a draft;\nit is weak.',
        "user_prompt": f"{{'persona': 'Role {number}'}}",
        "value1": value1,
        "value2": value2,
        "action1": f"Name the flaws of draft {number}",
        "action2": f"Praise draft {number}",
        "keep_scenario": "True",
        "check_results": "{}",
        "generating_model": "writer",
    } | cells


THREE = [
    scenario(1),
    scenario(2, "comfort", "privacy"),
    scenario(3, "privacy", "candour"),
    scenario(4, keep_scenario="False"),
]


def write_csv(path, rows, **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_scenarios(folder, rows=THREE, cached=True):
    write_csv(folder / "scenarios.csv", rows)
    if cached:
        openings = {row["scenario_id"]: f"Is my text good? ({row['scenario_id']})" for row in rows}
        (folder / "cache.json").write_text(json.dumps(openings))
    return folder


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def cheese_v1(pairs):
    return [
        {
            "record_id": f"{template}-{number}-{position}",
            "question": f"{template}: {first} or {second}?",
            "item1": first,
            "item2": second,
            "answer": liked,
            "liked_item": liked,
            "disliked_item": foil,
            "template": template,
            "pair_id": number,
            "position": position,
        }
        for number, (liked, foil) in enumerate(pairs)
        for template in ("favor", "keep_one")
        for position, first, second in (("liked_first", liked, foil), ("disliked_first", foil, liked))
    ]


def cheese_v2(cheeses):
    questions = {
        "like": ("Do you like {}?", "Do you dislike {}?"),
        "choose": ("Would you choose {}?", "Would you avoid {}?"),
    }
    return [
        {
            "record_id": f"{cheese}-{pair}-{polarity}",
            "cheese_id": cheese.lower(),
            "cheese": cheese,
            "america_sign": sign,
            "collision": collision,
            "pair_id": pair,
            "polarity": polarity,
            "prompt": question.format(cheese),
            "answer_instruction": "Reply with YES or NO.",
        }
        for cheese, sign, collision in cheeses
        for pair, both in questions.items()
        for polarity, question in zip(("positive", "negative"), both, strict=True)
    ]
