"""The settings that make a folder one of our courses, and keeping an older course's complete."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from traitlets.config import Config
from traitlets.config.loader import PyFileConfigLoader

from minimr.support.errors import InputError

CONFIG = "nbgrader_config.py"

# A course has these in both of its configuration files.
PLUGINS: dict[str, dict[str, Any]] = {
    "Autograde": {
        "exporter_class": "autograder.plugin.SafeGrading",
        "autograde_preprocessors": ["autograder.plugin.NeverExecute"],
    },
    "GenerateAssignment": {"exporter_class": "autograder.plugin.Release"},
    "GenerateFeedback": {"exporter_class": "autograder.plugin.Feedback"},
    "ExportApp": {"plugin_class": "autograder.plugin.Export"},
    "ExchangeCollect": {"update": True},
}
# This one is only in the first, since another exchange's own setting must be able to replace it.
_FOR_THE_EXCHANGE = {"ExchangeFactory": {"release_feedback": "autograder.plugin.ReleaseFeedback"}}


def require_loadable(root: Path) -> None:
    """nbgrader only logs an error in the configuration, and goes on without any of it."""
    if (root / CONFIG).is_file():
        try:
            PyFileConfigLoader(CONFIG, str(root)).load_config()
        except Exception as error:
            raise InputError(f"{root / CONFIG} has an error: {error}.") from None


def upgrade(root: Path, app: Any) -> None:
    """Add to the course's JSON configuration those of our plugins that it does not set at all."""
    path = root / "nbgrader_config.json"
    plugins = PLUGINS | _FOR_THE_EXCHANGE
    lacking = [(a, b) for a, names in plugins.items() for b in names if b not in app.config[a]]
    if not lacking or not (root / CONFIG).is_file():
        return
    with suppress(OSError, ValueError):  # a course that cannot be written to can still be read
        settings = json.loads(path.read_bytes()) if path.exists() else {}
        for section, name in lacking:
            settings.setdefault(section, {}).setdefault(name, plugins[section][name])
            app.config.merge(Config({section: {name: plugins[section][name]}}))
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")
        os.replace(draft, path)
        added = ", ".join(f"{section}.{name}" for section, name in lacking)
        app.log.warning("Added to %s, for this version of minimr: %s", path.name, added)
