"""Prompt templates: Ralph's own, and a project's overrides."""

from functools import partial

from jinja2 import ChoiceLoader, DictLoader, FileSystemLoader, StrictUndefined, TemplateError, TemplateNotFound
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ralph.config.project import PROMPTS, ProjectFiles
from ralph.config.shipped import shipped
from ralph.errors import UsageError
from ralph.text import clip, fence, one_line

SUFFIX = ".md.j2"


class Prompts:
    def __init__(self, project: ProjectFiles) -> None:
        folder = PROMPTS + "/"
        self._overrides = {path[len(folder) :]: text for path, text in project.texts.items() if path.startswith(folder)}
        # Sandboxed, because an override comes from the repository and is rendered in Ralph's own process.
        self._templates = ImmutableSandboxedEnvironment(
            loader=ChoiceLoader([DictLoader(self._overrides), FileSystemLoader(shipped("prompts"))]),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters.update(fence=fence, clip=clip, line=partial(one_line, limit=2000))

    def names(self) -> dict[str, bool]:
        """Each template's name, and whether the project supplies it."""
        return {name.removesuffix(SUFFIX): name in self._overrides for name in self._templates.list_templates()}

    def render(self, name: str, /, **values: object) -> str:
        try:
            return self._templates.get_template(name + SUFFIX).render(values).strip()
        except TemplateNotFound as error:
            raise UsageError(f"There is no prompt {error.name}. Add it to {PROMPTS}/; see `sandbox roles`.") from error
        except TemplateError as error:
            raise UsageError(f"The prompt {name}{SUFFIX} is broken: {error}. Fix it in {PROMPTS}/.") from error
