import json
from pathlib import Path

from argray.config import COMMANDS
from argray.migrations.records import ADDED_SETTINGS
from argray.settings import Role


def test_a_setting_that_a_release_lacked_has_a_value_for_its_folders():
    released = json.loads(Path(__file__).with_name("format_2_settings.json").read_text())
    del released["audit"]  # it is computed whole each time, and records no setting
    for command, known in released.items():
        config = COMMANDS[command]
        recorded = {
            name
            for name, field in config.model_fields.items()
            if not (field.is_required() or config.has_role(name, Role.OPERATIONAL))
        }
        assert recorded - {*known, *ADDED_SETTINGS} == set(), command
