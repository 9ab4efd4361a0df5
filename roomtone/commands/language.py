"""`roomtone language`: check a language's files (docs/internals/adding-a-language.md)."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from pydantic import TypeAdapter, ValidationError

from roomtone.errors import Failure
from roomtone.language_check.files import HUB, File, differences, forms_in, read_files
from roomtone.language_check.sentences import Sentences, template_problems
from roomtone_hub.config.language import LanguageCode
from roomtone_hub.language.language import load_language
from roomtone_models.embeddings import embedder_for

app = typer.Typer()


@app.command()
def language(
    code: Annotated[str, typer.Argument(help="Such as de.")],
    part: Annotated[str, typer.Argument(help="Only files with this in their path.")] = "",
    examples: Annotated[
        bool, typer.Option(help="Try paraphrases too, which needs the sentence model.")
    ] = True,
) -> None:
    """Say what a language's files lack, and try their sentences. It exits 1 on any problem."""
    try:
        code = TypeAdapter(LanguageCode).validate_python(code)
    except ValidationError as error:
        raise Failure(f"{code} {error.errors()[0]['ctx']['error']}") from None
    files, problems, missing = read_files(code)
    chosen = [file for file in files if part in str(file.path.relative_to(HUB))]
    forms = forms_in(files)
    if not problems:
        problems = [file.problem(one) for file in chosen for one in differences(file, forms)]
        with TemporaryDirectory() as folder:
            problems += _try_sentences(code, files, chosen, Path(folder), examples)
    lacking = [name for path in missing if part in (name := str(path.relative_to(HUB)))]
    print(*(f"{name}: is missing" for name in lacking), *problems, sep="\n")
    print(f"{len(chosen)} files, {len(lacking)} missing, {len(problems)} problems.")
    raise typer.Exit(bool(problems or lacking))


def _try_sentences(
    code: str, files: list[File], chosen: list[File], folder: Path, examples: bool
) -> list[str]:
    try:
        spoken = load_language(code)
        if problems := list(template_problems(spoken, files, folder)):
            return problems
        sentences = Sentences(spoken, folder, embedder_for(code) if examples else None)
    except (KeyError, TypeError, ValueError) as error:
        return [f"No hub can be built from these files: {error!r}"]
    for file in chosen:
        problems += map(file.problem, sentences.checks(file))
        problems += map(file.problem, sentences.examples(file) if examples else ())
    print(f"Tried {sentences.tried} sentences. {sentences.unplaced} examples are not acted on.")
    return problems
