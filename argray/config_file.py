"""The YAML files of `--config` and `--space`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from argray.errors import UserError
from argray.files import locate


class _TextLoader(yaml.BaseLoader):
    """Values stay text, as a flag's do. YAML's own types would turn `no` into False and `010` into 8."""

    def construct_scalar(self, node: Any) -> Any:
        return None if not node.style and node.value in ("", "~", "null", "Null", "NULL") else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        values = {}
        for key, value in node.value:
            if (name := str(self.construct_object(key)).replace("-", "_")) in values:
                raise yaml.MarkedYAMLError(problem=f"{name} is given twice", problem_mark=key.start_mark)
            # YAML reads `salt: #a1` or `salt: &a1` as empty, which must not pass for no salt.
            values[name] = "" if (name, value.value) == ("salt", "") else self.construct_object(value)
        return values


@contextmanager
def yaml_errors(address: str | os.PathLike[str], advice: str = "") -> Iterator[None]:
    """Report a file that cannot be read as a `UserError`. `advice` follows a fault of syntax."""
    try:
        yield
    except yaml.MarkedYAMLError as error:
        cause = re.sub(r"(alias|handle) '.*", r"\1", str(error.problem))  # the text may be a salt
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{address}, line {line}: {cause}{advice}") from None
    except (OSError, OverflowError, RecursionError, ValueError, yaml.YAMLError) as error:
        raise UserError(f"{address}: {' '.join(str(error).split())}") from None


def read_yaml(address: str | os.PathLike[str], typed: bool = False) -> Any:
    """Read a YAML file with values as text, or with `typed` in YAML's types. No key may repeat."""
    with yaml_errors(address):
        content = locate(os.fspath(address)).read_bytes()
        texts = yaml.load(content, _TextLoader)
        return yaml.safe_load(content) if typed else texts


def read_config(address: str | os.PathLike[str]) -> dict[str, Any]:
    if not isinstance(values := read_yaml(address) or {}, dict):
        raise UserError(f"{address}: expected lines of the form 'setting: value'")
    return values
