# Only the files listed here are installed.
slicerMacroBuildScriptedModule(
  NAME GliomaEOR
  SCRIPTS
    GliomaEOR.py
    GliomaEORLib/__init__.py
    GliomaEORLib/evidence.py
    GliomaEORLib/inputs.py
    GliomaEORLib/inputs_section.py
    GliomaEORLib/layout.py
    GliomaEORLib/logic.py
    GliomaEORLib/resectability_section.py
    GliomaEORLib/result_section.py
    GliomaEORLib/review_section.py
    GliomaEORLib/surgery_nodes.py
    GliomaEORLib/views.py
    GliomaEORLib/widget.py
  RESOURCES
    Resources/Icons/GliomaEOR.png
    Resources/UI/GliomaEOR.ui
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT GliomaEOR.py)
endif()
