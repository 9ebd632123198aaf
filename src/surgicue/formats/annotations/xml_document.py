"""Parsing XML that may come from anyone."""

from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from surgicue.domain.errors import SurgicueError
from surgicue.formats.annotations.sheet import MAX_FILE_MB
from surgicue.formats.text import quoted, read_text


def read_xml(path: Path) -> Element:
    builder = TreeBuilder()
    parser = expat.ParserCreate()

    def refuse_entity(name: str, *_: object) -> None:
        raise SurgicueError(
            f"{path}, line {parser.CurrentLineNumber}: it declares the XML entity {quoted(name)}. Entities "
            "can fill the memory or read other files, so they are refused; remove the <!DOCTYPE ...> part "
            "and write the text out."
        )

    parser.EntityDeclHandler = refuse_entity
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.buffer_text = True
    try:
        parser.Parse(read_text(path, MAX_FILE_MB), True)
    except expat.ExpatError as error:
        raise SurgicueError(
            f"{path} is not valid XML ({error}); correct that place, or export the file again."
        ) from error
    return builder.close()
