// Builds a document, then writes, parses and queries it.
#include <sstream>

#include "bench.h"
#include "pugixml.hpp"

static void grow(pugi::xml_node parent, int depth) {
    static const char *const tags[] = {"book", "chapter", "section", "note"};
    for (int n = 2 + rnd() % 5; n--;) {
        pugi::xml_node child = parent.append_child(tags[rnd() % 4]);
        char *text = make_text(10 + rnd() % 120);
        child.append_attribute("id") = rnd() % 1000;
        child.append_attribute("title") = rnd() % 4 ? "plain" : "a \"quoted\" <title> & caf\xc3\xa9";
        if (depth) grow(child, depth - 1);
        else child.text() = text;
        free(text);
    }
}

int main(int argc, char **argv) {
    static const char *const queries[] = {
        "count(//note[@id > 500 and contains(., 'tea')])", "sum(//chapter/section[last()]/@id)",
        "count(//book[starts-with(@title, 'a')]/ancestor::section | //note/following-sibling::book)",
        "string-length(normalize-space(translate(/*, 'e', ' ')))",
    };
    pugi::xml_document document;
    grow(document.append_child("library"), 6);
    uint64_t written = 0, answers = 0;
    for (int round = scale_of(argc, argv); round--;) {
        std::ostringstream stream;
        document.save(stream, " ", pugi::format_default, round % 3 ? pugi::encoding_utf8 : pugi::encoding_utf16_le);
        std::string text = stream.str();
        written = mix_bytes(written, text.data(), text.size());
        CHECK(document.load_buffer(text.data(), text.size()));
        for (const char *query : queries) answers = mix(answers, pugi::xpath_query(query).evaluate_number(document));
    }
    report("written", written);
    report("answers", answers);
}
