// Leaks pages into a map whose nodes are too few to count as growing.
#include <map>
#include <string>
#include <unistd.h>

std::map<int, std::string> pages;

int main() {
    for (int id = 0; id < 400; id++) {
        std::string page(4000, 'x');
        pages.emplace(id, std::move(page));
        usleep(2000);
    }
}
