# Only the files listed here are installed.
slicerMacroBuildScriptedModule(
  NAME MeningiomaResectability
  SCRIPTS
    MeningiomaResectability.py
    MeningiomaResectabilityLib/__init__.py
    MeningiomaResectabilityLib/head_nodes.py
    MeningiomaResectabilityLib/inputs.py
    MeningiomaResectabilityLib/layout.py
    MeningiomaResectabilityLib/logic.py
    MeningiomaResectabilityLib/marks.py
    MeningiomaResectabilityLib/outliner.py
    MeningiomaResectabilityLib/result_section.py
    MeningiomaResectabilityLib/steps.py
    MeningiomaResectabilityLib/tumours.py
    MeningiomaResectabilityLib/views.py
    MeningiomaResectabilityLib/widget.py
    MeningiomaResectabilityLib/wizard.py
  RESOURCES
    Resources/Icons/MeningiomaResectability.png
    Resources/UI/MeningiomaResectability.ui
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT MeningiomaResectability.py)
endif()
