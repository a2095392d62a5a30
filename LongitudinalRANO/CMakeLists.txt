# Only the files listed here are installed.
slicerMacroBuildScriptedModule(
  NAME LongitudinalRANO
  SCRIPTS
    LongitudinalRANO.py
    LongitudinalRANOLib/__init__.py
    LongitudinalRANOLib/decisions.py
    LongitudinalRANOLib/forms.py
    LongitudinalRANOLib/inputs_section.py
    LongitudinalRANOLib/layout.py
    LongitudinalRANOLib/lesion_table.py
    LongitudinalRANOLib/lines.py
    LongitudinalRANOLib/logic.py
    LongitudinalRANOLib/plan.py
    LongitudinalRANOLib/plot.py
    LongitudinalRANOLib/restoring.py
    LongitudinalRANOLib/review_section.py
    LongitudinalRANOLib/segmenter.py
    LongitudinalRANOLib/sources.py
    LongitudinalRANOLib/views.py
    LongitudinalRANOLib/widget.py
  RESOURCES
    Resources/Icons/LongitudinalRANO.png
    Resources/UI/LongitudinalRANO.ui
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT LongitudinalRANO.py)
endif()
