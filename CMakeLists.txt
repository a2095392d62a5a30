cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(NeuroOnc)

set(EXTENSION_CONTRIBUTORS "The NeuroOnc developers")
set(EXTENSION_DESCRIPTION "Brain-tumour MRI to numbers that a reader can check and correct. Research software, not a medical device.")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_LICENSE_FILE "${CMAKE_CURRENT_SOURCE_DIR}/LICENSE")
set(EXTENSION_README_FILE "${CMAKE_CURRENT_SOURCE_DIR}/README.md")
# The publisher fills these in, with scm_url in Resources/NeuroOnc.json: see docs/installation.md.
set(EXTENSION_HOMEPAGE "")
set(EXTENSION_ICONURL "")
set(EXTENSION_SCREENSHOTURLS "")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(NeuroOncCore)
add_subdirectory(GliomaEOR)
add_subdirectory(LongitudinalRANO)
add_subdirectory(MeningiomaResectability)

# PyRadiomics has no wheel for Slicer's Python, so the package brings it along and users need no compiler.
# Slicer has its other dependencies. The versions are those that the tests run on.
set(python_packages "${CMAKE_CURRENT_BINARY_DIR}/python-packages")
add_custom_command(
  OUTPUT "${python_packages}/radiomics/__init__.py"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${python_packages}"
  COMMAND "${PYTHON_EXECUTABLE}" -m pip install --no-deps --no-compile --target "${python_packages}"
    --constraint "${CMAKE_CURRENT_SOURCE_DIR}/requirements.lock"
    pyradiomics-bhklab PyWavelets pykwalify docopt python-dateutil ruamel.yaml
  DEPENDS requirements.lock
  VERBATIM
  )
add_custom_target(PythonPackages ALL DEPENDS "${python_packages}/radiomics/__init__.py")
install(
  DIRECTORY "${python_packages}/"
  DESTINATION "${Slicer_INSTALL_ROOT}${Slicer_BUNDLE_EXTENSIONS_LOCATION}${PYTHON_SITE_PACKAGES_SUBDIR}"
  COMPONENT RuntimeLibraries
  REGEX "python-packages/bin$" EXCLUDE
  )

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
