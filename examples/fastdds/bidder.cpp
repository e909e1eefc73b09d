// An outside program on Fast DDS: it bids for one "distance" task, works it out, and reports the result.
//
//     g++ -std=c++17 -I/usr/include/jsoncpp bidder.cpp -o bidder -ljsoncpp -lfastcdr -lfastdds    (2.x: -lfastrtps)
//     digital-battle host --headless --lan --set bus=dds --set bus_name=lab --players 1
//     digital-battle join --headless --code CODE --brain script:asker.py
//     ./bidder lab

#include <chrono>
#include <cmath>
#include <iostream>
#include <map>
#include <sstream>
#include <thread>

#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <json/json.h>

#include "ros_string.hpp"

const std::string ME = "fast dds";

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// One topic, in both directions.
class Channel {
public:
    Channel(fast::DomainParticipant* participant, const std::string& name) {
        auto topic = participant->create_topic(name, RosString::NAME, fast::TOPIC_QOS_DEFAULT);
        fast::DataReaderQos reading;
        fast::DataWriterQos writing;
        reading.reliability().kind = writing.reliability().kind = fast::RELIABLE_RELIABILITY_QOS;
        reading.durability().kind = writing.durability().kind = fast::VOLATILE_DURABILITY_QOS;
        reading.history().depth = writing.history().depth = 100;
        reader = participant->create_subscriber(fast::SUBSCRIBER_QOS_DEFAULT)->create_datareader(topic, reading);
        writer = participant->create_publisher(fast::PUBLISHER_QOS_DEFAULT)->create_datawriter(topic, writing);
    }

    // Send a message about the task and round of `request`.
    void say(const char* type, const Json::Value& request, Json::Value note) {
        note["type"] = type, note["task"] = request["task"], note["round"] = request["round"], note["from"] = ME;
        std::string text = Json::writeString(Json::StreamWriterBuilder(), note);
        writer->write(&text);
    }

    bool hear(Json::Value& note) {
        std::string text;
        fast::SampleInfo info;
        while (reader->take_next_sample(&text, &info) == 0) {
            std::istringstream stream(text);
            if (info.valid_data && Json::parseFromStream(Json::CharReaderBuilder(), stream, &note, nullptr) &&
                note.isObject())
                return true;
        }
        return false;
    }

private:
    fast::DataReader* reader;
    fast::DataWriter* writer;
};

int serve(fast::DomainParticipant* participant, const std::string& prefix) {
    Channel tasks(participant, prefix + "tasks");
    std::map<std::string, Channel> joined;  // a participant may create each topic only once
    Channel* pair = nullptr;                // the task's own topic, once it is won
    Json::Value request, note, result;
    double held_until = 0, next_repeat = 0;

    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
        while (tasks.hear(note)) {
            const bool open = note["type"] == "request" && note["kind"] == "distance" && note["holder"].isNull();
            if (open && result.isNull() && now() > held_until) {
                request = note, pair = nullptr;
                Json::Value bid;
                bid["cost"] = 0, bid["stamp"] = now();
                tasks.say("bid", request, bid);
            } else if (note["task"] != request["task"]) {
                continue;
            } else if (note["type"] == "award" && note["to"] == ME && note["round"] == request["round"] && !pair) {
                held_until = note["stamp"].asDouble() + request["lease"].asDouble();
                const auto name = prefix + "task/" + request["task"].asString();
                pair = &joined.try_emplace(name, participant, name).first->second;
                std::cout << "won " << request["task"].asString() << std::endl;
            } else if (note["type"] == "close") {
                std::cout << "closed: " << note["outcome"].asString() << std::endl;
                return note["outcome"] != "done";
            }
        }
        // The work is quick, so it is done on the first renewal, with the details as they then stand.
        while (pair && pair->hear(note)) {
            if (note["type"] == "award" && note["to"] == ME && now() < held_until) {
                const auto& place = note["details"]["position"];
                result["result"]["metres"] = std::hypot(place[0].asDouble(), place[1].asDouble());
            }
        }
        if (pair && now() > next_repeat) {
            next_repeat = now() + 0.5;
            Json::Value progress;
            progress["stamp"] = now();
            if (!result.isNull()) tasks.say("done", request, result);
            else if (now() < held_until) pair->say("progress", request, progress);
        }
    }
}

int main(int count, char** arguments) {
    if (count != 2) return std::cerr << "usage: bidder BUS_NAME\n", 2;
    auto factory = fast::DomainParticipantFactory::get_instance();
    auto participant = factory->create_participant(0, fast::PARTICIPANT_QOS_DEFAULT);
    if (!participant) return std::cerr << "Fast DDS cannot start.\n", 1;
    fast::TypeSupport(new RosString).register_type(participant);
    const int status = serve(participant, std::string("rt/") + arguments[1] + "/");
    participant->delete_contained_entities();
    factory->delete_participant(participant);
    return status;
}
