# pugixml: a parser specialized by templates, linked nodes, an XPath interpreter.
from_source pugixml
clang_module module -DNDEBUG -Ipugixml/src -- driver.cpp pugixml/src/pugixml.cpp
link_with c++
run_with 8
