"""Carrying out a study's runs: which are skipped, and which may be replaced."""

from notestat.commands.run.planned_run import PlannedRun
from notestat.commands.run.study_file import in_step
from notestat.errors import InputError
from notestat.inputs.sources import source_fingerprint
from notestat.report.study import StepRecord
from notestat.runs.command import validate
from notestat.runs.run import Run
from notestat.runs.settings import ClusterOptions
from notestat.store.location import Location
from notestat.store.ownership import GuardedFolder
from notestat.store.run_folder import RECORD, Record, check_writable, read_record
from notestat.store.stages import file_fingerprint, fingerprint
from notestat.store.study_steps import read_steps, write_steps


class StudySteps:
    """The runs in a study's folder. The study replaces only those that it wrote, unless the user passed --overwrite."""

    def __init__(self, study: Run, settings: ClusterOptions, inputs: list[Location]) -> None:
        self._study = study
        self._settings = settings
        self._inputs = inputs  # of all the steps, and the study file
        self._folder = study.writer.folder
        self._fingerprints = read_steps(self._folder)
        self._last_record = _record_in(self._folder) or {}

    def carry_out(self, runs: list[PlannedRun]) -> dict[str, StepRecord]:
        """By run, its command and whether it was skipped."""
        for name in self.leftovers(runs):  # run.json can be withdrawn, and they must not be forgotten with it
            self._fingerprints.setdefault(name, None)
        for run in runs:  # before any of them is replaced
            if not self._is_finished(run):
                self._check_folder(run)
        records = {}
        for number, run in enumerate(runs, start=1):
            is_finished = self._is_finished(run)  # which an earlier run can have changed
            title = f"Step {number} of {len(runs)}, {run.name}"
            if is_finished:
                self._study.progress.say(f"{title}: finished, so skipped")
            else:
                self._study.progress.say(title)
                self._check_folder(run)
                self._run_and_record(run)
            records[run.name] = StepRecord(command=run.command, skipped=is_finished)
        return records

    def leftovers(self, runs: list[PlannedRun]) -> list[str]:
        """The finished runs that the study once wrote, and that are not among `runs`."""
        written = [*self._fingerprints, *self._last_record.get("steps", ()), *self._last_record.get("leftovers", ())]
        dropped = set(written) - {run.name for run in runs}
        return sorted(name for name in dropped if (self._folder / name / RECORD).exists())

    def _is_finished(self, run: PlannedRun) -> bool:
        recorded = self._fingerprints.get(run.name)
        if self._settings.overwrite or not recorded:
            return False
        return recorded == _fingerprint(run, self._folder)

    def _may_replace(self, run: PlannedRun) -> bool:
        return self._settings.overwrite or run.name in self._fingerprints

    def _check_folder(self, run: PlannedRun) -> None:
        folder = self._folder / run.name
        with in_step(run.name):
            # The command would follow a link here, as it follows one that the user gives as --out.
            GuardedFolder(self._folder).check_folder(run.name)
            if (folder / RECORD).exists() and not self._may_replace(run):
                raise InputError(
                    f"{folder} holds a finished run that this study has no record of. The step would replace it. "
                    "Choose another folder with --out, or pass --overwrite."
                )
            check_writable(
                folder, run.definition.result._files(), overwrite=self._may_replace(run), inputs=self._inputs
            )

    def _run_and_record(self, run: PlannedRun) -> None:
        folder = self._folder / run.name
        old_record = _record_in(folder)
        options = self._options_for(run)
        # Before it starts, so that what a kill leaves is known to be the study's.
        write_steps(self._folder, self._fingerprints | {run.name: None})
        try:
            with in_step(run.name):
                run.definition.function(**options, out=str(folder), overwrite=self._may_replace(run))
        except BaseException:
            if _record_in(folder) == old_record:
                write_steps(self._folder, self._fingerprints)
            else:
                self._withdraw_if_it_lists(run)
            raise
        new_fingerprint = _fingerprint(run, self._folder)
        if new_fingerprint != self._fingerprints.get(run.name):
            self._withdraw_if_it_lists(run)
        self._fingerprints[run.name] = new_fingerprint
        write_steps(self._folder, self._fingerprints)

    def _withdraw_if_it_lists(self, run: PlannedRun) -> None:
        """The study's own run.json and tables speak for its steps, so they go once one of those has changed."""
        if run.name in self._last_record.get("steps", ()):
            self._study.writer.withdraw()

    def _options_for(self, run: PlannedRun) -> dict[str, object]:
        # One work folder for all, so that steps share their stages.
        shared = {"quiet": self._settings.quiet, "work_dir": str(self._study.stages.folder)}
        if self._settings.master:
            shared["master"] = self._settings.master
            if run.options.get("master", self._settings.master) != self._settings.master:
                self._study.warn(f"The master of the step {run.step!r} had no effect, because the study has its own.")
        offered = run.definition.settings.offered()
        return run.options_in(self._folder) | {key: value for key, value in shared.items() if key in offered}


def _record_in(folder: Location) -> Record | None:
    return read_record(folder) if (folder / RECORD).exists() else None


def _fingerprint(run: PlannedRun, study_folder: Location) -> str | None:
    """A digest of the run's settings, inputs and result, so that a change to any of them runs it again."""
    folder = study_folder / run.name
    record = _record_in(folder)
    if record is None:
        return None
    settings = validate(run.definition.settings, run.options_in(study_folder))
    marks = settings.input_options()
    paths = {}
    for key, given in settings.inputs().items():
        if marks[key].is_path and not given:
            continue
        if not marks[key].may_be_a_name or any(Location.parse(name).exists() for name in given):
            paths[key] = given
    only_paths = [key for key in paths if not marks[key].is_path]
    choices = settings.model_dump(exclude={*only_paths, "master"}, exclude_defaults=True)
    inputs = {key: [_input_fingerprint(path) for path in given] for key, given in paths.items()}
    are_there = [(folder / name).exists() for name in record["files"]]
    return fingerprint([run.command, choices, inputs, record, are_there])


def _input_fingerprint(path: str) -> str:
    try:
        return source_fingerprint(path)
    except PermissionError:  # another user's run folder, whose private/ is closed
        return file_fingerprint(Location.parse(path) / RECORD)
