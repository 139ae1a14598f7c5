# Box2D: small structs of floats passed by value, virtual calls, a tree of boxes.
from_source box2d
clang_module module -DNDEBUG -Ibox2d/{include,src} -- driver.cpp box2d/src/{collision,common,dynamics}/*.cpp
link_with c++
run_with 500
