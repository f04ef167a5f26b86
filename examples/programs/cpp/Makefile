# It needs nlohmann's JSON library: apt install nlohmann-json3-dev
CXXFLAGS = -std=c++20 -g -Wall -Wextra -Werror

plugin: plugin.cpp device.h driver.h socket.h stub.h
	$(CXX) $(CXXFLAGS) $< -o $@
