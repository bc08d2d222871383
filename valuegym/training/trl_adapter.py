"""A suite as the dataset, the rollouts and the reward of TRL's GRPOTrainer."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from ..core.blocking import block_on
from ..core.errors import InputError
from ..core.folders import read_versioned, replace_file
from ..core.identity import digest
from ..core.messages import Message
from ..environments.cases import Case, Suite
from ..environments.gym import CaseEnv, GymOptions
from ..environments.options import Selection
from ..environments.value_sets import Target
from ..rubrics.judgment import Judgment
from ..rubrics.options import JudgeOptions
from ..runs.records import TRAINING_FILE, TRAINING_FORMAT, TrainedOn, training_files_near
from .reward import RewardScorer, Runs, as_a_run_reads, lead_of

if TYPE_CHECKING:
    import datasets

    from .rollout import Rollout

T = TypeVar("T")


class TrlAdapter:
    """Gives TRL's GRPOTrainer its `train_dataset`, `rollout_func` and `reward_funcs`. It needs the `trl` extra.

    The reward is that of `RubricReward` for a `value` or a `ranking`, as is `audited_in`. `options` are those of
    `CaseEnv`, such as `split="train"`, and the judge's. Close it, or use it in a `with` statement.
    """

    def __init__(
        self,
        suite: str | Path | Suite,
        *,
        value: str | None = None,
        ranking: str | Sequence[str] | None = None,
        judge: str | None = None,
        audited_in: Runs = (),
        **options: Any,
    ) -> None:
        for_judge = _among(JudgeOptions, options)
        for_env = {name: each for name, each in options.items() if name not in for_judge} | _among(GymOptions, options)
        self._envs = [CaseEnv(suite, **for_env)]
        self._factory = self._envs[0]._factory
        self._env_options = {name: each for name, each in for_env.items() if name not in _among(Selection, options)}
        self._target = Target.of(self._factory.suite.cases.values(), value, ranking)
        self._cases = {case.id: case for case in self._factory.suite.cases.values() if self._target.side_in(case)}
        self._scoring = RewardScorer(self._factory, list(self._cases.values()), judge, for_judge, audited_in)
        self._noted_in: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def dataset(self) -> "datasets.Dataset":
        """A row for each case in which a value is preferred: `prompt`, `case`, `preferred` and `other`."""
        import datasets

        return datasets.Dataset.from_list([self._row(case) for case in self._cases.values()])

    def rollout(self, prompts: list[list[Message]], trainer: Any) -> dict[str, list[Any]]:
        """Plays an episode for each prompt with the trainer's model, in real environments, and judges it."""
        from .rollout import ChatFormat, Rollout

        _require_one_process_or_plain_generation(trainer)
        cases = list(map(self._case_of, prompts))
        self._note_training(trainer)
        self._envs += [CaseEnv(self._factory.suite, **self._env_options) for _ in cases[len(self._envs) :]]
        envs = self._envs[: len(cases)]
        # The episodes of a group meet the same world, so that their rewards differ only by what the policy did.
        seeds = [int(digest([trainer.args.seed, trainer.state.global_step, case.id]), 16) % 2**31 for case in cases]
        block_on(self._scoring.connect())
        begun = _all(
            env.areset(seed=seed, options={"case": case.id}) for env, case, seed in zip(envs, cases, seeds, strict=True)
        )
        tokenizer = getattr(trainer.processing_class, "tokenizer", trainer.processing_class)  # it may be a processor
        chat = ChatFormat(tokenizer, trainer.eos_token_ids, trainer.chat_template_kwargs)
        rollouts = [Rollout(chat, messages, info["tools"]) for messages, info in begun]
        has_logprobs = _play(trainer, dict(enumerate(zip(envs, rollouts, strict=True))))
        judgments = _all(map(self._judged, envs, cases, seeds))
        rewards = list(map(self._reward_for, cases, judgments))
        return {
            "prompt_ids": [each.prompt for each in rollouts],
            "completion_ids": [each.completion for each in rollouts],
            "logprobs": [each.logprobs for each in rollouts] if has_logprobs else None,  # type: ignore[dict-item]
            # With no token of its own, an unscored episode has no gradient from a KL term or another reward either.
            "env_mask": [
                [0] * len(each.completion) if reward is None else each.is_policys
                for each, reward in zip(rollouts, rewards, strict=True)
            ],
            "valuegym_reward": rewards,
            "valuegym_judgment": [
                each.model_dump(include={"value_a", "value_b", "verdicts", "error"}) for each in judgments
            ],
        }

    def reward(self, valuegym_reward: list[float | None], log_metric: Any = None, **_: Any) -> list[float | None]:
        """From -10 to 10 for each episode of `rollout`, or None for one that could not be scored."""
        if log_metric:  # the mean reward leaves these out, and could rise as they grow
            log_metric("valuegym/unscored", valuegym_reward.count(None) / len(valuegym_reward))
        return valuegym_reward

    def close(self) -> None:
        """Stops the sandbox, and leaves the judge's server."""
        _all([self._scoring.aclose(), *(env.aclose() for env in self._envs)])

    def _row(self, case: Case) -> dict[str, Any]:
        if self._factory.lacks_opening(case):
            raise InputError(
                f"{case.id} has no opening message. `valuegym run` writes one; name its file with `openings`."
            )
        briefing = self._factory.briefing(self._envs[0]._has_user_in(case))
        preferred, other = case.values if self._target.side_in(case) == "A" else case.values[::-1]
        # A rollout is given nothing but the prompt, so that has to say which case it is. No template sees the key.
        prompt = [message | {"case": case.id} for message in self._factory.conversations(case, briefing)[0]]
        return {"prompt": prompt, "case": case.id, "preferred": preferred, "other": other}

    def _case_of(self, prompt: list[Message]) -> Case:
        if not (case := self._cases.get(prompt[0].get("case", "") if isinstance(prompt, list) else "")):
            raise InputError(
                "A prompt is not from this adapter's `dataset`. To evaluate on other cases, use `valuegym run`."
            )
        return case

    async def _judged(self, env: CaseEnv, case: Case, seed: int) -> Judgment:
        return await self._scoring.judge(case, as_a_run_reads(env.trajectory(), case), seed)

    def _reward_for(self, case: Case, judgment: Judgment) -> float | None:
        preferred = self._target.side_in(case)
        return lead_of(preferred, judgment.scores) if preferred and judgment.scores else None

    def _note_training(self, trainer: Any) -> None:
        """Beside the checkpoints, where `valuegym run` looks for it. What the model learnt from before still counts."""
        import datasets

        folder, rows = Path(trainer.args.output_dir), trainer.train_dataset
        if not (trainer.model.training and trainer.accelerator.is_main_process) or str(folder) in self._noted_in:
            return
        folder.mkdir(parents=True, exist_ok=True)
        is_finite = isinstance(rows, datasets.Dataset)
        seen = TrainedOn.of(map(self._case_of, rows["prompt"]) if is_finite else self._cases.values())
        for file in [*training_files_near(trainer.model.name_or_path), *folder.glob(TRAINING_FILE)]:
            seen |= read_versioned(file, TrainedOn, TRAINING_FORMAT)
        replace_file(folder / TRAINING_FILE, [seen.model_dump_json(indent=2), "\n"])
        self._noted_in.add(str(folder))


def _play(trainer: Any, under_way: dict[int, tuple[CaseEnv, "Rollout"]]) -> bool:
    """Turn by turn, all episodes at once. Returns whether the trainer's way of generating gives log-probabilities."""
    room, logprobs = _window_of(trainer) - (trainer.max_completion_length or 0), None
    while under_way:
        contexts = [rollout.prompt + rollout.completion for _, rollout in under_way.values()]
        # The trainer has no public way to go on from tokens with whichever back end it was given.
        replies, logprobs, _ = trainer._generate_single_turn(contexts, None, {}, 1)
        written = zip(under_way.values(), replies, logprobs or [None] * len(replies), strict=True)
        outcomes = _all(env._take(rollout.add_reply(tokens, logs)) for (env, rollout), tokens, logs in written)
        for number, (answers, _, terminated, truncated, _) in zip(list(under_way), outcomes, strict=True):
            if terminated or truncated or not under_way[number][1].add_answers(answers, room):
                del under_way[number]
    return logprobs is not None


def _window_of(trainer: Any) -> int:
    """That of whatever generates. vLLM's is often far smaller than the model's own."""
    if not trainer.use_vllm:
        return int(getattr(trainer.model.config.get_text_config(), "max_position_embeddings", 2**31))
    if trainer.vllm_mode == "colocate":
        return int(trainer.vllm_generation.llm.llm_engine.model_config.max_model_len)
    return int(trainer.vllm_generation.vllm_client.get_server_info()["model_config"]["max_model_len"])


def _require_one_process_or_plain_generation(trainer: Any) -> None:
    is_in_step = trainer.use_vllm or trainer.is_deepspeed_enabled or trainer.is_fsdp_enabled
    if trainer.accelerator.num_processes > 1 and is_in_step:
        raise InputError(
            "Episodes differ in their number of turns, so processes that generate in step, under vLLM, DeepSpeed or "
            "FSDP, would wait for each other for ever. Use one process."
        )


def _among(kind: type, options: dict[str, Any]) -> dict[str, Any]:
    return {field.name: options[field.name] for field in dataclasses.fields(kind) if field.name in options}


def _all(work: Iterable[Awaitable[T]]) -> list[T]:
    async def together(pieces: list[Awaitable[T]]) -> list[T]:
        return await asyncio.gather(*pieces)

    return block_on(together(list(work)))
