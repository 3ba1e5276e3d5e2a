"""A Griffe extension that makes the API reference say what `help` says."""

import inspect

import griffe


class AsImported(griffe.Extension):
    """In the source, shared parameter texts are still placeholders, and some defaults are names of constants."""

    def on_function(self, *, func: griffe.Function, **_: object) -> None:
        if not any(decorator.callable_path.endswith(".documented") for decorator in func.decorators):
            return
        imported = griffe.dynamic_import(func.path)
        # Griffe would read each line of prose under this heading as a type.
        func.docstring.value = inspect.getdoc(imported).replace("Returns\n-------", "Return value\n------------")
        for name, parameter in inspect.signature(imported).parameters.items():
            if parameter.default is not parameter.empty:
                func.parameters[name].default = repr(parameter.default)
