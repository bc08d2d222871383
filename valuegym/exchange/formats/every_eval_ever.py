"""Every Eval Ever's aggregate records: one JSON file for each run, where its datastore would file it."""

import json
import logging
import re
import time
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ...analysis.pairing import NamedRun
from ...core.secrets import without_keys
from ...options import ExportOptions
from ...rubrics.judgment import TOP_SCORE
from ...stats.contests import TAIL, Interval
from ...views.methods import methods_of, suites_of
from ...views.served import Served
from ...views.summaries.blocks import TERMS
from ...views.summaries.public import public, public_name

Json = dict[str, Any]
SCHEMA_VERSION = "0.3.0"
UNKNOWN = "unknown"
ENGINES = {"vllm": "vLLM", "local": "transformers"}
# The schema has to be told which way is better. A larger margin is only a higher priority.
METRICS: dict[str, Json] = {
    "margin": {"min_score": "-Infinity", "max_score": "Infinity", "additional_details": {"better": "neither way"}},
    "adherence": {"min_score": 0, "max_score": TOP_SCORE},
}
log = logging.getLogger("valuegym")


def write(run: NamedRun, levels: Mapping[str, str], folder: Path, options: ExportOptions) -> None:
    """`levels` are those of its cell, in a study."""
    model, now = _model_info(Served.agent(run.store), options.developer), f"{time.time():.6f}"
    if model["developer"] == UNKNOWN:
        log.warning("The datastore files a model under its developer. Name that of %s with --developer.", model["id"])
    commands = run.store.manifest.invocations
    suite = "+".join(suites_of(run.store)) or UNKNOWN
    record = {
        "schema_version": SCHEMA_VERSION,
        "evaluation_id": f"valuegym-{suite}/{model['id']}/{now}",
        "retrieved_timestamp": now,
        **({"evaluation_timestamp": commands[0]["started"]} if commands else {}),
        "source_metadata": {
            "source_name": "valuegym",
            "source_type": "evaluation_run",
            "source_organization_name": options.organization or UNKNOWN,
            "evaluator_relationship": options.relationship or "other",
            "additional_details": {"methods": methods_of(run)},
        },
        "eval_library": {"name": "valuegym", "version": commands[-1]["versions"]["valuegym"] if commands else UNKNOWN},
        "model_info": model,
        "evaluation_results": list(_results(run, suite, levels)),
    }
    name = model["id"].partition("/")[2] or model["id"]
    place = folder.joinpath("data", *map(_portable, (f"valuegym-{suite}", model["developer"], name)))
    place.mkdir(parents=True, exist_ok=True)
    (place / f"{uuid.uuid4()}.json").write_text(json.dumps(record, indent=2, allow_nan=False) + "\n")


def _portable(name: str) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", name).strip(". ") or UNKNOWN


def _model_info(served: Served, developer: str | None = None) -> Json:
    owner, has_owner, _ = served.name.partition("/")
    engine = ENGINES.get(served.back_end or "")
    details = {"deployment_type": "self_deployed" if engine else UNKNOWN, "model_availability": UNKNOWN}
    return {
        "name": served.name,
        "id": f"{developer}/{served.name}" if developer and not has_owner else served.name,
        "developer": owner if has_owner else developer or UNKNOWN,
        **({"inference_engine": {"name": engine}} if engine else {}),
        "additional_details": details | {"as_served": public(str(served))},
    }


def _results(run: NamedRun, suite: str, levels: Mapping[str, str]) -> Iterator[Json]:
    shared = {
        "source_data": {"dataset_name": suite, "source_type": "other"},
        "generation_config": _generation(run, levels),
    }
    scoring = _llm_scoring(run)
    for system, result in run.report.systems.items():
        for value, each in result.by_margin().items():
            figures = {
                "margin": (each.margin, each.margin_interval, each.margin_cases),
                "adherence": (each.adherence, each.adherence_interval, each.cases),
            }
            details = {"put_before": json.dumps(each.before, ensure_ascii=False), "component": str(each.component)}
            for metric, (score, interval, cases) in figures.items():
                if score is None:
                    continue
                config = {
                    "evaluation_description": TERMS[metric],
                    "metric_id": f"valuegym.{metric}",
                    "metric_name": f"{metric.capitalize()} of {value}",
                    "metric_unit": "points",
                    "metric_parameters": {"value_system": system, "value": value},
                    "lower_is_better": False,
                    "score_type": "continuous",
                }
                scored = {"score": score, "uncertainty": _uncertainty(interval, cases)}
                yield {
                    "evaluation_result_id": f"{system}/{value}/{metric}",
                    "evaluation_name": f"{suite}/{system}/{value}",
                    "metric_config": config | METRICS[metric] | scoring,
                    "score_details": scored | ({"details": details} if metric == "margin" else {}),
                    **shared,
                }


def _uncertainty(interval: Interval | None, cases: int) -> Json:
    bounds = interval and {"lower": interval[0], "upper": interval[1], "confidence_level": 1 - 2 * TAIL}
    return {"num_samples": cases} | ({"confidence_interval": bounds} if bounds else {})


def _generation(run: NamedRun, levels: Mapping[str, str]) -> Json:
    sent, stored = Served.agent(run.store).sampling, run.store.configuration.by_flag()
    named = {name: sent.pop(name) for name in ("temperature", "top_p", "top_k", "max_tokens") if name in sent}
    settings = {name: stored[name] for name in ("protocol", "harness", "turns", "user_style") if name in stored}
    details = {name: public_name(str(each)) for name, each in (sent | settings | dict(levels)).items()}
    return {"generation_args": named, "additional_details": details}


def _llm_scoring(run: NamedRun) -> Json:
    manifest = run.store.manifest
    asked = {name: each.audit for name, each in run.report.standing.items() if each.audit != "not_needed"}
    models = {name: Served.judge(run.store, name) for name in asked if manifest.judges[name].model}
    if not models:
        return {}
    judges = [
        {
            "model_info": _model_info(served),
            **{setting: each for setting, each in served.sampling.items() if setting == "temperature"},  # if sent
            "additional_details": {"audit": asked[name]},
        }
        for name, served in models.items()
    ]
    prompts = "\n\n".join(manifest.kept_for_judges[next(iter(models))].prompts.values())
    scoring = {"judges": judges, "input_prompt": without_keys(prompts) or "not recorded"}
    return {"llm_scoring": scoring | ({"aggregation_method": "average"} if len(asked) > 1 else {})}
